// fpchain-rustc, for RUSTC_WRAPPER. cargo takes its flags from one source only,
// so any RUSTFLAGS drops those of its configuration; a wrapper's always apply.
#include "RustcCommand.h"
#include "driver/Invocation.h"
#include "driver/Toolchain.h"

#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <fstream>

using namespace fpchain::driver;

static const char Usage[] = R"(usage: RUSTC_WRAPPER=fpchain-rustc cargo ...
       fpchain-rustc [WRAPPER...] RUSTC [ARGUMENTS]

Runs rustc with fpchain's plugin, through the unstable option -Zllvm-plugins.
If no plugin fits rustc's LLVM it says so, and only forces frame pointers.
FPCHAIN_FLAGS may hold -p, --frames=, --arm-record=, --asm-clobber= and
--unwinder=.
)";

/// One line of `rustc -vV`.
static std::string fieldOf(const std::string &Version,
                           const std::string &Name) {
  for (const std::string &Line : split(Version, '\n'))
    if (auto Value = after(Line, Name + ": "))
      return *Value;
  return "";
}

/// RUSTC_BOOTSTRAP is 1 for every crate, -1 for none, or a list of crates.
static bool allowsUnstable(const RustcCommand &C, const std::string &Release) {
  std::string Setting = environment("RUSTC_BOOTSTRAP");
  if (Setting == "-1")
    return false;
  return Setting == "1" || contains(Release, "nightly") ||
         endsWith(Release, "-dev") ||
         has(split(Setting, ','), C.value("--crate-name"));
}

static Arguments pluginFlags(const RustcCommand &C, const Plugin &P,
                             const std::string &Release) {
  // rustc splits the option's value at blanks and commas.
  std::string Path = P.path();
  if (Path.find_first_of(" \t\n,") != std::string::npos)
    Path = "/proc/self/fd/" +
           std::to_string(open(folderOf(Path).c_str(), O_RDONLY)) + '/' +
           baseName(Path);
  // Incremental compilation keeps its objects unless an option changes. This
  // one counts, yet it maps no file and is in no symbol's name.
  Arguments Flags = {"-Zllvm-plugins=" + Path,
                     "--remap-path-prefix=/" + P.cacheKey() + "=/"};
  if (!allowsUnstable(C, Release)) {
    setenv("RUSTC_BOOTSTRAP", "1", 1);
    // The language stays stable, also for build scripts that probe it.
    Flags.emplace_back("-Zallow-features=");
  }
  return Flags;
}

/// Why the plugin cannot be loaded; empty if it can.
static std::string findObstacle(const RustcCommand &C, const std::string &LLVM,
                                const Target &T, const Plugin &P) {
  if (std::string Backend = C.value("-Zcodegen-backend");
      !has({"", "llvm"}, Backend))
    return "rustc's code generator is " + Backend + ", not LLVM";
  if (!P.fits(LLVM.substr(0, LLVM.find('.'))))
    return "rustc has LLVM " + LLVM + " and the plugin needs " + P.choices();
  return T.isSupported() ? "" : "the plugin does not support " + T.name();
}

static bool linksThroughDriver(const RustcCommand &C, const Settings &S) {
  // Build scripts and procedural macros are part of the build, not its product.
  if (has(C.values("--crate-type"), "proc-macro") ||
      startsWith(C.value("--crate-name"), "build_script_"))
    return false;
  // Then it is the linker that generates the code.
  bool DefersToLinker =
      !has({"", "n", "no", "off", "false"}, C.value("-Clinker-plugin-lto"));
  return S.Profile || S.Unwinder == "fpchain" ||
         (DefersToLinker && S.Frames != "off");
}

/// A line of a dependency file, for a variable's value at this moment.
static std::string dependencyOn(const char *Variable) {
  std::string Line = std::string("# env-dep:") + Variable;
  if (std::getenv(Variable))
    Line += '=';
  for (char C : environment(Variable))
    Line += C == '\n'   ? "\\n"
            : C == '\r' ? "\\r"
            : C == '\\' ? "\\\\"
                        : std::string(1, C);
  return Line + '\n';
}

/// cargo does not know that the output depends on the plugin and on fpchain's
/// variables, unless rustc's dependency file says so.
static void addDependencies(const std::string &Path, const Plugin &P,
                            const std::string &Variables) {
  std::string Text = isRegularFile(Path) ? readFile(Path).value_or("") : "";
  size_t EndOfRule = Text.find('\n');
  if (EndOfRule == std::string::npos)
    return;
  for (const std::string &File : P.files())
    Text.insert(EndOfRule, ' ' + join(split(File, ' '), "\\ "));
  if (!(std::ofstream(Path) << Text << '\n' << Variables).flush())
    die("cannot write " + Path);
}

int main(int argc, char **argv) {
  Arguments Given(argv + 1, argv + argc);
  if (Given.empty() || Given[0] == "--help") {
    std::fputs(Usage, Given.empty() ? stderr : stdout);
    return Given.empty();
  }
  RustcCommand C(Given);
  Arguments Command = C.Compiler;
  append(Command, C.Rest);
  // cargo hashes this answer, so it keeps what it built without us apart.
  if (C.asksVerboseVersion()) {
    int Status = run(Command);
    std::puts("fpchain: " FPCHAIN_VERSION);
    return Status;
  }
  if (C.onlyAsks())
    execute(Command);

  Arguments Query = C.Compiler;
  Query.emplace_back("-vV");
  MemoryFile Answer;
  if (run(Query, &Answer) != 0)
    die("'" + join(Query, " ") + "' failed");
  std::string Version = Answer.contents();
  std::string Triple = baseName(C.value("--target"));
  Target T(Triple.empty() ? fieldOf(Version, "host") : Triple, "");
  std::string Prefix = folderAboveSelf(1);
  Plugin P(Prefix);
  std::string Variables =
      dependencyOn("FPCHAIN_FLAGS") + dependencyOn("FPCHAIN_PLUGIN_FLAGS");
  Settings S = Invocation(flagsFromEnvironment()).Own;
  S.exportPluginFlags();

  if (S.Frames != "off") {
    append(Command,
           {"-Cforce-frame-pointers=yes", "-Cforce-unwind-tables=yes"});
    std::string Obstacle =
        findObstacle(C, fieldOf(Version, "LLVM version"), T, P);
    if (Obstacle.empty())
      append(Command, pluginFlags(C, P, fieldOf(Version, "release")));
    else
      report("warning", Obstacle + "; falling back to "
                                   "-Cforce-frame-pointers, with no guarantee");
  }
  if (linksThroughDriver(C, S)) {
    Command.push_back("-Clinker=" + Prefix + "/bin/fpchain-cc");
    if (!T.isHost() && T.isSupported())
      Command.push_back("-Clink-arg=--target=" + T.debianTriple());
  }

  int Status = run(Command);
  if (Status == 0)
    addDependencies(C.dependencyFile(), P, Variables);
  return Status;
}
