// fpchain-rustc, for RUSTC_WRAPPER. cargo takes its flags from one source only,
// so any RUSTFLAGS drops those of its configuration; a wrapper's always apply.
#include "driver/Invocation.h"

#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <fstream>

using namespace fpchain::driver;

static const char Usage[] = R"(usage: RUSTC_WRAPPER=fpchain-rustc cargo ...
       fpchain-rustc RUSTC [ARGUMENTS]

Runs rustc with fpchain's plugin if its LLVM is )" FPCHAIN_LLVM_SERIES
                            R"(, through the unstable
option -Zllvm-plugins. Otherwise it says so, and only forces frame pointers.
FPCHAIN_FLAGS may hold -p, --frames=, --arm-record= and --asm-clobber=.
)";

/// The values of an option, which is spelt "NAME VALUE" or "NAME=VALUE".
static Arguments valuesOf(const Arguments &Args, const std::string &Name) {
  Arguments Values;
  for (size_t I = 0; I < Args.size(); ++I)
    if (auto Value = after(Args[I], Name + '='))
      Values.push_back(*Value);
    else if (Args[I] == Name && I + 1 < Args.size())
      Values.push_back(Args[++I]);
  return Values;
}

static std::string valueOf(const Arguments &Args, const std::string &Name) {
  Arguments Values = valuesOf(Args, Name);
  return Values.empty() ? "" : Values.back();
}

/// rustc's argument files hold one argument a line.
static Arguments expandArgumentFiles(const Arguments &Args) {
  Arguments Expanded;
  for (const std::string &Arg : Args) {
    Expanded.push_back(Arg);
    if (auto Path = after(Arg, "@")) {
      std::ifstream File(*Path);
      for (std::string Line; std::getline(File, Line);)
        Expanded.push_back(Line);
    }
  }
  return Expanded;
}

/// One line of `rustc -vV`.
static std::string fieldOf(const std::string &Version,
                           const std::string &Name) {
  size_t Start = Version.find('\n' + Name + ": ");
  if (Start == std::string::npos)
    return "";
  Start += Name.size() + 3;
  return Version.substr(Start, Version.find('\n', Start) - Start);
}

static void loadPlugin(Arguments &Command, std::string Plugin,
                       const std::string &Release, const Settings &S) {
  // rustc splits the option's value at blanks and commas.
  if (Plugin.find_first_of(" \t,") != std::string::npos)
    Plugin = "/proc/self/fd/" + std::to_string(open(Plugin.c_str(), O_RDONLY));
  Command.push_back("-Zllvm-plugins=" + Plugin);
  if (environment("RUSTC_BOOTSTRAP").empty() && !contains(Release, "nightly")) {
    setenv("RUSTC_BOOTSTRAP", "1", 1);
    // The language stays stable, also for build scripts that probe it.
    Command.emplace_back("-Zallow-features=");
  }
  S.exportPluginFlags();
}

/// cargo does not know that the output depends on these, unless rustc's
/// dependency file says so.
static void addDependencies(const Arguments &Args, const std::string &Plugin) {
  std::string Path = valueOf(Args, "--out-dir") + '/' +
                     valueOf(Args, "--crate-name") +
                     valueOf(Args, "extra-filename") + ".d";
  std::ifstream Old(Path);
  std::string Rule, Rest;
  if (!std::getline(Old, Rule))
    return;
  std::getline(Old, Rest, '\0');
  Rule += ' ';
  for (char C : Plugin)
    Rule += C == ' ' ? "\\ " : std::string(1, C);
  Rest += "\n# env-dep:FPCHAIN_FLAGS";
  if (std::getenv("FPCHAIN_FLAGS"))
    Rest += '=';
  for (char C : environment("FPCHAIN_FLAGS"))
    Rest += C == '\n' ? "\\n" : C == '\\' ? "\\\\" : std::string(1, C);
  if (!(std::ofstream(Path) << Rule << '\n' << Rest << '\n').flush())
    die("cannot write " + Path);
}

int main(int argc, char **argv) {
  Arguments Command(argv + 1, argv + argc);
  if (Command.empty() || Command[0] == "--help") {
    std::fputs(Usage, Command.empty() ? stderr : stdout);
    return Command.empty();
  }
  Arguments Args = expandArgumentFiles(Command);
  // cargo hashes this answer, so it keeps what it built without us apart.
  if (has(Args, "-vV")) {
    int Status = run(Command);
    std::puts("fpchain: " FPCHAIN_VERSION);
    return Status;
  }
  if (has(Args, "--version") || has(Args, "-V") ||
      !valuesOf(Args, "--print").empty())
    execute(Command);

  Settings S = Invocation(splitArguments(environment("FPCHAIN_FLAGS"))).Own;
  MemoryFile Answer;
  if (run({Command[0], "-vV"}, &Answer) != 0)
    die("'" + Command[0] + " -vV' failed");
  std::string Version = Answer.contents();
  std::string LLVM = fieldOf(Version, "LLVM version");
  std::string Triple = valueOf(Args, "--target");
  Target T(Triple.empty() ? fieldOf(Version, "host") : Triple, "");
  std::string Prefix = folderAboveSelf(1);
  std::string Plugin = findPlugin(Prefix);

  if (S.Frames != "off") {
    append(Command,
           {"-Cforce-frame-pointers=yes", "-Cforce-unwind-tables=yes"});
    std::string Obstacle;
    if (!startsWith(LLVM, FPCHAIN_LLVM_SERIES "."))
      Obstacle = "rustc has LLVM " + LLVM +
                 " and the plugin needs " FPCHAIN_LLVM_SERIES;
    else if (!T.isSupported())
      Obstacle = "the plugin does not support " + T.name();
    if (Obstacle.empty())
      loadPlugin(Command, Plugin, fieldOf(Version, "release"), S);
    else
      report("warning", Obstacle + "; falling back to "
                                   "-Cforce-frame-pointers, with no guarantee");
  }

  // Build scripts and procedural macros are part of the build, not its product.
  if (S.Profile && !has(valuesOf(Args, "--crate-type"), "proc-macro") &&
      !startsWith(valueOf(Args, "--crate-name"), "build_script_")) {
    Command.push_back("-Clinker=" + Prefix + "/bin/fpchain-cc");
    if (!T.isHost() && T.isSupported())
      Command.push_back("-Clink-arg=--target=" + T.debianTriple());
  }

  int Status = run(Command);
  if (Status == 0)
    addDependencies(Args, Plugin);
  return Status;
}
