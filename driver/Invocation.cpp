// Picks fpchain's flags, and the few of clang's that matter to it, out of a
// command line.
#include "Invocation.h"

#include <unistd.h>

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
      " -working-directory --serialize-diagnostics --config --for-linker"
      " --include --launch --output --param --prefix --sysroot ";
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

static void noteOption(Invocation &I, const std::string &Arg) {
  if (auto Triple = after(Arg, "--target="))
    I.Triple = *Triple;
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
  else if (Arg == "--config" || startsWith(Arg, "--config="))
    I.HasConfigFile = true;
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
      break;
    }
    if (Arg == "--launch") {
      Launched = *Next++;
      BeforeLaunch.swap(ClangArgs);
      continue;
    }
    // One driver has launched another, and has taken its flags out.
    if (startsWith(Arg, "--ld-path=") && endsWith(Arg, "/fpchain-ld")) {
      for (const std::string &Outer :
           splitArguments(environment(InvocationVariable)))
        if (!Own.parse(Outer) && startsWith(Outer, "--ld-path="))
          noteOption(*this, Outer);
      continue;
    }
    if (Own.parse(Arg) || loadsOurPlugin(Arg))
      continue;
    noteOption(*this, Arg == "-target"     ? "--target=" + *Next
                      : Arg == "--sysroot" ? "--sysroot=" + *Next
                                           : Arg);
    Next += HasValue;
    ClangArgs.insert(ClangArgs.end(), First, Next);
    if (changesSearch(Arg))
      SearchArgs.insert(SearchArgs.end(), First, Next);
  }
  append(ClangArgs, BeforeLaunch);
  if (!Own.Error.empty())
    die(Own.Error);
}

Arguments Invocation::forLinker() const {
  Arguments Args = Own.driverFlags();
  append(Args, SearchArgs);
  append(Args, {"--target=" + Triple, Width, "-fuse-ld=" + UseLinker,
                "--ld-path=" + LinkerPath});
  return Args;
}

std::string fpchain::driver::findClang() {
  std::string Chosen = environment("FPCHAIN_CLANG");
  if (Chosen.empty() && isProgram(FPCHAIN_CLANG))
    return FPCHAIN_CLANG;
  std::string Clang =
      findProgram(Chosen.empty() ? "clang-" FPCHAIN_LLVM_MAJOR : Chosen);
  if (Clang.empty())
    die(Chosen.empty() ? "cannot find " FPCHAIN_CLANG
                         "; install the package clang-" FPCHAIN_LLVM_MAJOR
                         " or set FPCHAIN_CLANG"
                       : "FPCHAIN_CLANG is '" + Chosen + "': no such program");
  if (startsWith(baseName(realPath(Clang)), "fpchain-"))
    die(Clang + " is fpchain's own driver; set FPCHAIN_CLANG to a clang");
  return Clang;
}

bool fpchain::driver::isOurLLVM(const std::string &VersionLine) {
  return contains(VersionLine, "clang version " FPCHAIN_LLVM_MAJOR ".") ||
         contains(VersionLine, "LLD " FPCHAIN_LLVM_MAJOR ".");
}

std::string fpchain::driver::findPlugin(const std::string &Prefix) {
  std::string Plugin = Prefix + "/" FPCHAIN_PLUGIN_PATH;
  if (access(Plugin.c_str(), R_OK) != 0)
    die("the plugin " + Plugin + " is missing; install fpchain again");
  return Plugin;
}
