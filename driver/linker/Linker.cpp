// fpchain-ld, which clang runs in place of the linker. It picks the real one,
// and adds the plugin, the runtime and the link check where they are needed.
#include "LinkInputs.h"
#include "LinkRuntime.h"
#include "driver/Invocation.h"

#include <cstdio>
#include <cstdlib>
#include <sys/stat.h>
#include <unistd.h>

using namespace fpchain::driver;

static std::string ownLLD() {
  return folderOf(realPath(findClang())) + "ld.lld";
}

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
      Found = findProgram(ownLLD());
    if (Found.empty() && I.target().isHost())
      Found = findProgram(Name);
  }
  if (Found.empty()) {
    Arguments Query = {findClang(), "-print-prog-name=" + Name, I.Width};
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
    return "the LLVM bitcode in " + Found.Bitcode;
  // Then an ordinary object may hold bitcode too.
  for (const std::string &Arg : Args)
    if (startsWith(Arg, "-plugin-opt=") || Arg == "--fat-lto-objects" ||
        startsWith(baseName(Arg), "LLVMgold"))
      return "-flto";
  return "";
}

/// For a link that was written for GNU ld, and has lld only for our sake.
static void imitateGNULinker(Arguments &Args, const Invocation &I) {
  Args.insert(Args.begin(), "--undefined-version");
  if (I.target().isHost() && I.SearchArgs.empty())
    Args.emplace_back("-L/usr/local/lib");
}

/// Only lld can load the plugin; LLVMgold would compile bitcode without it.
static std::string findLinkerForLTO(Invocation I, const std::string &Cause) {
  if (!I.choosesLinker())
    I.UseLinker = "lld";
  std::string Linker = findLinker(I);
  if (realPath(Linker) != realPath(ownLLD()) &&
      !isOurLLVM(firstLineOf({Linker, "--version"})))
    die(Cause +
        " needs lld " FPCHAIN_LLVM_MAJOR ", which loads the plugin, "
        "but the linker is " +
        Linker + "; use -fuse-ld=lld");
  return Linker;
}

static bool needsCheck(const Findings &Found) {
  return Found.HasSymbolList || Found.Layouts.size() > 1;
}

/// The lines of --trace name a file, or a member as "A(M)" or as "(A)M".
static bool isTraceLine(const std::string &Line) {
  return exists(Line) ||
         (startsWith(Line, "(") &&
          exists(Line.substr(1, Line.rfind(')') - 1))) ||
         (endsWith(Line, ")") && exists(Line.substr(0, Line.rfind('('))));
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
  std::string Text = Printed.contents();
  for (size_t Start = 0, End; Start < Text.size(); Start = End + 1) {
    End = std::min(Text.find('\n', Start), Text.size());
    std::string Line = Text.substr(Start, End - Start);
    bool IsTrace = isTraceLine(Line);
    if (IsTrace)
      Check.push_back(Line);
    if (!IsTrace || UserTraces)
      std::fwrite(&Text[Start], 1, std::min(End + 1, Text.size()) - Start,
                  stdout);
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
  std::string Linker = UsesLTO ? findLinkerForLTO(I, LTOCause) : findLinker(I);
  // lld loads a plugin only when it meets bitcode, which it may where the scan
  // did not. Other linkers fail on such bitcode.
  if (UsesLTO || realPath(Linker) == realPath(ownLLD())) {
    Args.push_back("--load-pass-plugin=" + findPlugin(Prefix));
    I.Own.exportPluginFlags();
  }
  if (UsesLTO && !I.choosesLinker())
    imitateGNULinker(Args, I);
  addRuntime(Args, I, In, Prefix);

  Args.insert(Args.begin(), Linker);
  if (I.Own.LinkCheck && (UsesLTO || needsCheck(In.Found)))
    return linkAndCheck(Args, In, I.Own, Prefix);
  execute(Args);
}
