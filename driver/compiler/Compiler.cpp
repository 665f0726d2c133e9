// fpchain-cc, fpchain-c++ and fpchain-flang: clang or flang, with the plugin
// loaded and with fpchain-ld for a linker.
#include "Ccache.h"
#include "Dialect.h"

#include <cstdio>
#include <cstdlib>

using namespace fpchain::driver;

namespace {
enum class Language { C, CXX, Fortran };

struct Compiler {
  Arguments Command;
  bool IsFlang;
  /// The clang or flang that will run in the end, where that is known.
  std::string Path;
};
} // namespace

static void printHelp(const std::string &Name, const char *Compiler) {
  std::printf(
      "usage: %s [ARGUMENTS] [FLAGS]\n\n"
      "%s, with a guaranteed frame-pointer chain. Its own flags:\n\n%s"
      "  --launch PROGRAM      run PROGRAM, which is or starts the compiler,\n"
      "                        in place of the one that fpchain was built "
      "for\n\n"
      "FPCHAIN_FLAGS holds more arguments, which come last. "
      "%s's help follows.\n\n",
      Name.c_str(), Compiler, SettingsHelp, Compiler);
  std::fflush(stdout);
}

static Invocation readCommandLine(const std::string &Name, Arguments Args) {
  // As with clang, a link named TRIPLE-fpchain-cc is a cross compiler.
  std::string Triple = Name.substr(0, Name.rfind("-fpchain-"));
  if (Triple != Name && contains(Triple, "-linux"))
    Args.insert(Args.begin(), "--target=" + Triple);
  if (!has(Args, "--rsp-quoting=windows"))
    Args = expandResponseFiles(Args);
  Invocation I(Args);

  Arguments Extra = flagsFromEnvironment();
  if (Extra.empty())
    return I;
  Args.insert(Args.end() - I.Tail.size(), Extra.begin(), Extra.end());
  return Invocation(Args);
}

static Compiler findCompiler(const Invocation &I, Language L,
                             const std::string &Prefix) {
  bool IsFlang = L == Language::Fortran;
  if (!I.Launched.empty()) {
    std::string Path = I.launchedCompiler();
    return {{I.Launched}, Path.empty() ? IsFlang : isNamedFlang(Path), Path};
  }
  std::string Path = IsFlang ? findFlang() : findClang();
  if (Path != (IsFlang ? folderOf(FPCHAIN_CLANG) + "flang" : FPCHAIN_CLANG)) {
    Version V({Path});
    IsFlang |= V.Program == "flang";
    if (Plugin P(Prefix); !P.fits(V.Major))
      die(std::string("the plugin needs ") + (IsFlang ? "flang " : "clang ") +
          P.choices() + ", but " + Path + " is '" + V.Line +
          "'; have it emit bitcode, and give that to fpchain-cc");
  }
  if (L != Language::CXX || IsFlang)
    return {{Path}, IsFlang, Path};
  if (isProgram(Path + "++"))
    return {{Path + "++"}, false, Path};
  return {{Path, "--driver-mode=g++"}, false, Path};
}

static bool lacksSysroot(const Invocation &I, bool IsCXX) {
  Target T = I.target();
  if (!T.isSupported() || !T.isGnuLinux())
    return false;
  if (!I.Sysroot.empty())
    return !exists(I.Sysroot + "/usr/include") &&
           !exists(I.Sysroot + "/include");
  return !T.isHost() && I.SearchArgs.empty() && !T.hasSystemHeaders(IsCXX);
}

int main(int argc, char **argv) {
  std::string Name = baseName(argv[0]);
  Language L = Language::FPCHAIN_DRIVER_LANGUAGE;
  if (L == Language::C && contains(Name, "++"))
    L = Language::CXX;
  std::string Prefix = folderAboveSelf(1);
  Invocation I = readCommandLine(Name, {argv + 1, argv + argc});
  Compiler C = findCompiler(I, L, Prefix);
  if (I.WantsHelp)
    printHelp(Name, C.IsFlang ? "flang" : "clang");
  // A configuration file, or the name of a link to clang, may set the target.
  bool IsPrefixed = contains(baseName(I.Launched), "-linux");
  if (I.Triple.empty() && (I.HasConfigFile || IsPrefixed)) {
    Arguments Query = {IsPrefixed ? I.Launched : findClang(),
                       "-print-target-triple"};
    append(Query, I.SearchArgs);
    I.Triple = firstLineOf(Query);
  }

  Arguments Command = C.Command;
  Target T = I.target();
  if (T.isSupported()) {
    Plugin P(Prefix);
    append(Command, C.IsFlang ? flangArguments(I, Prefix, P)
                              : clangArguments(I, Prefix, P));
    if (!I.Launched.empty())
      informLaunchedCache(P);
    setenv(InvocationVariable, joinArguments(I.forLinker(C.Path)).c_str(), 1);
  } else if (I.Own.Frames == "off" && !I.Own.Profile) {
    append(Command, I.ClangArgs);
  } else {
    die("unsupported target '" + T.name() +
        "'; fpchain supports x86-64, i386, AArch64 and ARM");
  }
  append(Command, I.Tail);

  // Without a sysroot, freestanding code still compiles, and other code fails
  // on some header or other.
  if (!lacksSysroot(I, L == Language::CXX))
    execute(Command);
  int Status = run(Command);
  if (Status != 0)
    report("note", "there is no sysroot for " + T.name() +
                       "; install the package " + T.package() +
                       " or pass one with --sysroot");
  return Status;
}
