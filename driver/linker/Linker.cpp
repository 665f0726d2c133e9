// fpchain-ld, which clang runs in place of the linker. It picks the real one,
// and adds the plugin, the runtime and the link check where they are needed.
#include "LinkInputs.h"
#include "LinkRuntime.h"
#include "LinkUnwinder.h"
#include "driver/Invocation.h"
#include "driver/Toolchain.h"

#include <cstdio>
#include <cstdlib>
#include <sys/stat.h>
#include <unistd.h>

using namespace fpchain::driver;

/// One of LLVM's programs, if possible of the version that is compiling: lld
/// cannot read the bitcode of a later one.
static std::string findTool(const Invocation &I, const char *Name) {
  std::string Path = besideCompiler(I.Launched, Name);
  // A launched "clang" may be a link to ccache, among other versions' programs.
  bool IsCompiler = contains(baseName(realPath(I.Launched)), "lang");
  return IsCompiler && isProgram(Path) ? Path
                                       : besideCompiler(findClang(), Name);
}

static std::string ownLLD(const Invocation &I) { return findTool(I, "ld.lld"); }

/// The linker that clang would have run.
static std::string findLinker(const Invocation &I) {
  std::string Name = I.LinkerPath;
  if (Name.empty())
    Name = I.UseLinker.empty() || I.UseLinker == "ld" ? "ld"
           : startsWith(I.UseLinker, "/")             ? I.UseLinker
                                                      : "ld." + I.UseLinker;
  // Asking clang takes as long as a small link, so answer the usual cases here.
  std::string Found;
  if (contains(Name, "/")) {
    Found = findProgram(Name);
  } else if (I.SearchArgs.empty() && environment("COMPILER_PATH").empty()) {
    if (!I.Triple.empty())
      Found = findProgram(I.Triple + '-' + Name);
    if (Found.empty() && Name == "ld.lld")
      Found = findProgram(ownLLD(I));
    if (Found.empty() && I.target().isHost())
      Found = findProgram(Name);
  }
  if (Found.empty()) {
    Arguments Query = {findClang(), "-print-prog-name=" + Name, I.Width};
    // flang lacks that option.
    if (isNamedFlang(Query[0]))
      Query[0] = findTool(I, "clang");
    if (!I.Triple.empty())
      Query.push_back("--target=" + I.Triple);
    append(Query, I.SearchArgs);
    Found = findProgram(firstLineOf(Query));
  }
  if (Found.empty())
    die("cannot find the linker '" + Name + "'" +
        (Name == "ld.lld" ? "; install the package lld-" FPCHAIN_LLVM_MAJOR
                          : ""));
  if (realPath(Found) == realPath("/proc/self/exe"))
    die("fpchain-ld needs a real linker; leave out --ld-path");
  return Found;
}

/// Empty if the link compiles nothing.
static std::string findLTOCause(const Arguments &Args, const Findings &Found) {
  if (!Found.Bitcode.empty())
    return "the LLVM bitcode in " + Found.Bitcode[0];
  // Then an ordinary object may hold bitcode too.
  for (const std::string &Arg : Args)
    if (startsWith(Arg, "-plugin-opt=") || Arg == "--fat-lto-objects" ||
        startsWith(baseName(Arg), "LLVMgold"))
      return "-flto";
  return "";
}

/// For a link that was written for GNU ld, and has lld only for our sake.
static void imitateGNULinker(Arguments &Args, const Invocation &I) {
  // With GNU ld, a reference to __start_NAME keeps the sections of that name.
  Args.insert(Args.begin(), {"--undefined-version", "-z", "nostart-stop-gc"});
  if (I.target().isHost() && I.SearchArgs.empty())
    Args.emplace_back("-L/usr/local/lib");
}

/// Only lld can load the plugin; LLVMgold would compile bitcode without it.
static std::string findLinkerForLTO(Invocation I, const std::string &Cause,
                                    const Plugin &P) {
  if (!I.choosesLinker())
    I.UseLinker = "lld";
  std::string Linker = findLinker(I);
  if (realPath(Linker) == realPath(ownLLD(I)))
    return Linker;
  if (Version V({Linker}); V.Program != "lld" || !P.fits(V.Major))
    die(Cause + " needs lld " + P.choices() +
        ", which loads the plugin, but the linker is " + Linker +
        "; use -fuse-ld=lld");
  return Linker;
}

/// Under distributed ThinLTO it is not lld that generates the code, but a clang
/// which may run on another machine, without this environment.
static void informRemoteCompiler(Arguments &Args, const Plugin &P) {
  if (!contains(join(Args, " "), "-thinlto-distributor"))
    return;
  Arguments Flags = P.clangFlags();
  for (const std::string &Flag :
       splitArguments(environment("FPCHAIN_PLUGIN_FLAGS")))
    append(Flags, {"-mllvm", Flag});
  for (const std::string &Flag : Flags)
    Args.push_back("--thinlto-remote-compiler-arg=" + Flag);
}

/// Meson 1.0 takes any flang for the classic one, and names its libraries when
/// C links a program that has Fortran in it.
static void replaceClassicFlangRuntime(Arguments &Args, const Invocation &I) {
  std::replace(Args.begin(), Args.end(), std::string("-lpgmath"),
               std::string("-lm"));
  std::replace(Args.begin(), Args.end(), std::string("-lflang"),
               std::string("-lflang_rt.runtime"));
  Args.push_back("-L" +
                 firstLineOf({findTool(I, "clang"), "-print-runtime-dir"}));
}

static bool needsCheck(const Findings &Found) {
  return Found.HasSymbolList || Found.Layouts.size() > 1;
}

/// Links, and has `fpchain link-check` judge the files that the linker loaded.
static int linkAndCheck(Arguments Command, LinkInputs &In, const Settings &S,
                        const std::string &Prefix) {
  bool UserTraces = has(Command, "-t") || has(Command, "--trace");
  // GNU ld names archive members only when it is asked twice.
  append(Command, {"-t", "-t"});
  MemoryFile Printed;
  int Status = run(Command, &Printed);

  Arguments Check;
  if (has(Command, "--fatal-warnings"))
    Check.emplace_back("--fatal-warnings");
  if (S.Frames == "off")
    Check.emplace_back("--lto-off");
  append(Check, {"--", In.Output});
  size_t FirstInput = Check.size();
  for (const std::string &Line : split(Printed.contents(), '\n')) {
    bool IsTrace = exists(Line) || splitTraceLine(Line);
    // The link check would take a name with an @ for a response file.
    if (IsTrace)
      Check.push_back(startsWith(Line, "@") ? "./" + Line : Line);
    if (!IsTrace || UserTraces)
      std::fwrite((Line + '\n').data(), 1, Line.size() + 1, stdout);
  }
  if (Status != 0)
    return Status;

  // What LTO changed shows only in the output.
  In.scanFile(In.Output);
  if (!needsCheck(In.Found))
    return 0;
  if (Check.size() == FirstInput) {
    report("warning",
           "cannot check conventions or layouts, because the trace of " +
               Command[0] + " names no file");
    return 0;
  }
  MemoryFile Request(joinArguments(Check));
  if (run({Prefix + "/bin/fpchain", "link-check", '@' + Request.path()}) == 0)
    return 0;
  // make would take what is left for up to date.
  struct stat Output;
  if (lstat(In.Output.c_str(), &Output) == 0 && S_ISREG(Output.st_mode))
    unlink(In.Output.c_str());
  return 1;
}

int main(int argc, char **argv) {
  Invocation I(splitArguments(environment(InvocationVariable)));
  Arguments Args = expandResponseFiles({argv + 1, argv + argc});
  std::string Prefix = folderAboveSelf(2);
  Target T = I.target();
  if (T.isApple())
    die("fpchain links only ELF; compile for " + T.name() +
        " with -c, and link with its own tools");

  LinkInputs In(Args);
  if (!In.MissingSystemFile.empty() && T.isGnuLinux())
    die("there is no sysroot for " + T.name() + " (" + In.MissingSystemFile +
        " is missing); install the package " + T.package() +
        " or pass one with --sysroot");

  std::string LTOCause = findLTOCause(Args, In.Found);
  bool UsesLTO = !LTOCause.empty();
  std::string Linker =
      UsesLTO ? findLinkerForLTO(I, LTOCause, Plugin(Prefix)) : findLinker(I);
  // lld loads a plugin only when it meets bitcode, which it may where the scan
  // did not. Other linkers fail on such bitcode.
  if (UsesLTO || realPath(Linker) == realPath(ownLLD(I))) {
    I.Own.exportPluginFlags();
    Plugin P(Prefix);
    append(Args, P.linkerFlags());
    informRemoteCompiler(Args, P);
  }
  if (UsesLTO && !I.choosesLinker())
    imitateGNULinker(Args, I);
  if (In.NeedsClassicFlang)
    replaceClassicFlangRuntime(Args, I);
  addUnwinder(Args, I, In, Prefix);
  addRuntime(Args, I, In, Prefix);

  Args.insert(Args.begin(), Linker);
  bool Checks = I.Own.LinkCheck && (UsesLTO || needsCheck(In.Found));
  if (!Checks && !I.Own.Profile)
    execute(Args);
  int Status = Checks ? linkAndCheck(Args, In, I.Own, Prefix) : run(Args);
  // The next build will replace the file, and its profiles would lose their
  // names. The link has succeeded whether or not it can be kept.
  if (Status == 0 && I.Own.Profile && !In.IsRelocatable)
    firstLineOf({Prefix + "/bin/fpchain", "keep", "--", In.Output});
  return Status;
}
