// Picks fpchain's flags, and the few of clang's that matter to it, out of a
// command line.
#include "Invocation.h"

using namespace fpchain::driver;

/// Whether the next argument is this option's value, like the -p of
/// `-Xlinker -p`. Options whose values cannot look like a flag may be missing.
static bool takesValue(const std::string &Arg) {
  constexpr std::string_view Options =
      " -o -x -z -e -u -l -A -B -D -F -G -I -L -T -U -MF -MJ -MQ -MT -mllvm"
      " -target -include -include-pch -imacros -idirafter -iprefix -iquote"
      " -isysroot -isystem -isystem-after -iwithprefix -iwithprefixbefore"
      " -iwithsysroot -ivfsoverlay -cxx-isystem -stdlib++-isystem -arch -rpath"
      " -dependency-file -dumpdir -resource-dir -serialize-diagnostics"
      " -module -module-dir -J -working-directory --serialize-diagnostics "
      "--config --for-linker"
      " --include --language --launch --output --param --prefix --sysroot ";
  if (startsWith(Arg, "-X"))
    return Arg != "-X" && !contains(Arg, "=");
  return startsWith(Arg, "-") && !contains(Arg, " ") &&
         contains(Options, ' ' + Arg + ' ');
}

static bool changesSearch(const std::string &Arg) {
  for (const char *Prefix :
       {"-B", "--prefix", "--sysroot", "--config",
        "--gcc-toolchain=", "--gcc-install-dir=", "--gcc-triple="})
    if (startsWith(Arg, Prefix))
      return true;
  return false;
}

/// A build that has the flags of `fpchain config` would load the plugin twice.
static bool loadsOurPlugin(const std::string &Arg) {
  return (startsWith(Arg, "-fpass-plugin=") || startsWith(Arg, "-fplugin=") ||
          startsWith(Arg, "-Wl,--load-pass-plugin=")) &&
         endsWith(Arg, '/' + baseName(FPCHAIN_PLUGIN_PATH));
}

static bool namesLinker(const std::string &Arg) {
  return startsWith(Arg, "--ld-path=") || startsWith(Arg, "-fuse-ld=");
}

/// \p Language is that of the -x in force, if any.
static bool isForeignSource(const std::string &Arg,
                            const std::string &Language) {
  if (startsWith(Arg, "-") && Arg != "-")
    return false;
  if (!Language.empty() && Language != "none")
    return has({"f95", "f95-cpp-input", "ada", "java"}, Language);
  constexpr std::string_view Extensions =
      " .f .F .for .FOR .fpp .FPP .f90 .F90 .f95 .F95 .f03 .F03 .f08 .F08"
      " .adb .ads ";
  size_t Dot = Arg.rfind('.');
  return Dot != std::string::npos &&
         contains(Extensions, ' ' + Arg.substr(Dot) + ' ');
}

static void noteOption(Invocation &I, const std::string &Arg);

/// The linker that a configuration file chooses would lose to fpchain-ld.
/// clang puts the file's options before all others.
static void noteConfigFile(Invocation &I, const std::string &Path) {
  I.HasConfigFile = true;
  if (!contains(Path, "/") || !isRegularFile(Path))
    return;
  bool HasLinker = I.choosesLinker();
  for (const std::string &Line : split(readFile(Path).value_or(""), '\n'))
    if (Arguments Words = splitArguments(Line);
        !Words.empty() && !startsWith(Words[0], "#"))
      for (const std::string &Word : Words) {
        if (namesLinker(Word) && !HasLinker)
          noteOption(I, Word);
        else if (startsWith(Word, "-fembed-bitcode"))
          I.ConfiguredEmbedding = Word;
      }
}

/// An option's separate value comes joined to it, after an equals sign.
static void noteOption(Invocation &I, const std::string &Arg) {
  if (startsWith(Arg, "--target=") || startsWith(Arg, "-target="))
    I.Triple = Arg.substr(Arg.find('=') + 1);
  else if (auto Folder = after(Arg, "--sysroot="))
    I.Sysroot = *Folder;
  else if (auto Name = after(Arg, "-fuse-ld="))
    I.UseLinker = *Name;
  else if (auto Path = after(Arg, "--ld-path="))
    I.LinkerPath = *Path;
  else if (Arg == "-m16" || Arg == "-m32" || Arg == "-mx32" || Arg == "-m64")
    I.Width = Arg;
  else if (Arg == "-flto" || startsWith(Arg, "-flto=") || Arg == "-fno-lto")
    I.UsesLTO = Arg != "-fno-lto";
  else if (Arg == "-E")
    I.OnlyPreprocesses = true;
  else if (Arg == "--help" || Arg == "-help")
    I.WantsHelp = true;
  else if (auto File = after(Arg, "--config="))
    noteConfigFile(I, *File);
  else if (startsWith(Arg, "-x=") || startsWith(Arg, "--language="))
    I.Language = Arg.substr(Arg.find('=') + 1);
  else if (auto Language = after(Arg, "-x"))
    I.Language = *Language;
  else if (isForeignSource(Arg, I.Language))
    I.ForeignSource = Arg;
}

Invocation::Invocation(const Arguments &Args) {
  // The launched program's own arguments must follow it directly.
  Arguments BeforeLaunch;
  for (auto Next = Args.begin(); Next != Args.end();) {
    auto First = Next++;
    const std::string &Arg = *First;
    bool HasValue = takesValue(Arg);
    if (Arg == "--" || (HasValue && Next == Args.end())) {
      Tail.assign(First, Args.end());
      for (const std::string &Input : Tail)
        if (isForeignSource(Input, Language))
          ForeignSource = Input;
      break;
    }
    if (Arg == "--launch") {
      Launched = *Next++;
      BeforeLaunch.swap(ClangArgs);
      continue;
    }
    // One driver has launched another, and has taken its flags out.
    if (namesLinker(Arg) && endsWith(Arg, "/fpchain-ld")) {
      for (const std::string &Outer :
           splitArguments(environment(InvocationVariable)))
        if (!Own.parse(Outer) && namesLinker(Outer))
          noteOption(*this, Outer);
      continue;
    }
    if (Own.parse(Arg) || loadsOurPlugin(Arg))
      continue;
    noteOption(*this, HasValue ? Arg + '=' + *Next : Arg);
    Next += HasValue;
    ClangArgs.insert(ClangArgs.end(), First, Next);
    if (changesSearch(Arg))
      SearchArgs.insert(SearchArgs.end(), First, Next);
  }
  append(ClangArgs, BeforeLaunch);
  if (!Own.Error.empty())
    die(Own.Error);
}

Arguments Invocation::forLinker(const std::string &Compiler) const {
  Arguments Args = Own.driverFlags();
  append(Args, SearchArgs);
  append(Args, {"--target=" + Triple, Width, "-fuse-ld=" + UseLinker,
                "--ld-path=" + LinkerPath, "--launch", Compiler});
  return Args;
}

std::string Invocation::launchedCompiler() const {
  Arguments Words = {Launched};
  append(Words, ClangArgs);
  for (const std::string &Word : Words) {
    std::string Program = findProgram(Word), Name = baseName(Program);
    if (Program.empty() || contains(Name, "clang") || contains(Name, "flang"))
      return Program;
  }
  return "";
}
