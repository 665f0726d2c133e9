// fpchain-cc and fpchain-c++: clang, with the plugin loaded and with
// fpchain-ld for a linker.
#include "Ccache.h"
#include "driver/Invocation.h"

#include <cstdio>
#include <cstdlib>

using namespace fpchain::driver;

static void printHelp(const std::string &Name) {
  std::printf(
      "usage: %s [CLANG ARGUMENTS] [FLAGS]\n\n"
      "clang " FPCHAIN_LLVM_MAJOR ", with a guaranteed frame-pointer "
      "chain. Its own flags:\n\n%s"
      "  --launch PROGRAM      run PROGRAM, which is or starts a clang, in\n"
      "                        place of the one that fpchain was built for\n\n"
      "FPCHAIN_FLAGS holds more arguments, which come last. "
      "clang's help follows.\n\n",
      Name.c_str(), SettingsHelp);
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

  Arguments Extra = splitArguments(environment("FPCHAIN_FLAGS"));
  if (Extra.empty())
    return I;
  Settings Checked;
  for (const std::string &Arg : Extra)
    if (Checked.parse(Arg) && !Checked.Error.empty())
      die("FPCHAIN_FLAGS: " + Checked.Error);
  Args.insert(Args.end() - I.Tail.size(), Extra.begin(), Extra.end());
  return Invocation(Args);
}

static Arguments findCompiler(const Invocation &I, bool IsCXX) {
  if (!I.Launched.empty())
    return {I.Launched};
  std::string Clang = findClang();
  if (Clang != FPCHAIN_CLANG) {
    std::string Version = firstLineOf({Clang, "--version"});
    if (!isOurLLVM(Version))
      die("the plugin needs clang " FPCHAIN_LLVM_MAJOR ", but " + Clang +
          " is '" + Version + "'");
  }
  if (!IsCXX)
    return {Clang};
  if (isProgram(Clang + "++"))
    return {Clang + "++"};
  return {Clang, "--driver-mode=g++"};
}

/// clang knows its subcommands, like -cc1, by the first argument.
[[noreturn]] static void runSubcommand(const std::string &Clang,
                                       const Invocation &I,
                                       const std::string &Plugin) {
  Arguments Command = {Clang};
  append(Command, I.ClangArgs);
  if (I.ClangArgs[0] == "-cc1") {
    Command.push_back("-fpass-plugin=" + Plugin);
    for (const std::string &Flag : I.Own.pluginFlags())
      append(Command, {"-mllvm", Flag});
  }
  append(Command, I.Tail);
  execute(Command);
}

static Arguments addedFlags(const Invocation &I, const std::string &Prefix,
                            const std::string &Plugin) {
  Arguments Flags = {"--start-no-unused-arguments", "-fpass-plugin=" + Plugin};
  append(Flags, I.Own.clangFlags());
  // The prefix's include/ may hold the host's headers, which a cross compiler
  // must not see, so fpchain's are also linked into a folder of their own.
  append(Flags, {"-isystem", Prefix + "/lib/fpchain/include",
                 "--ld-path=" + Prefix + "/lib/fpchain/fpchain-ld"});
  append(Flags, ccacheFlags(I, Prefix, Plugin));
  // So that clang spells the options of LTO for lld.
  if (I.UsesLTO && !I.choosesLinker())
    Flags.emplace_back("-fuse-ld=lld");
  Flags.emplace_back("--end-no-unused-arguments");
  return Flags;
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
  bool IsCXX = FPCHAIN_DRIVER_IS_CXX || contains(Name, "++");
  Invocation I = readCommandLine(Name, {argv + 1, argv + argc});
  Arguments Command = findCompiler(I, IsCXX);
  if (I.WantsHelp)
    printHelp(Name);
  // A configuration file, or the name of a link to clang, may set the target.
  bool IsPrefixed = contains(baseName(I.Launched), "-linux");
  if (I.Triple.empty() && (I.HasConfigFile || IsPrefixed)) {
    Arguments Query = {IsPrefixed ? I.Launched : findClang(),
                       "-print-target-triple"};
    append(Query, I.SearchArgs);
    I.Triple = firstLineOf(Query);
  }

  append(Command, I.ClangArgs);
  Target T = I.target();
  if (T.isSupported()) {
    std::string Prefix = folderAboveSelf(1);
    std::string Plugin = findPlugin(Prefix);
    if (!I.ClangArgs.empty() && startsWith(I.ClangArgs[0], "-cc1"))
      runSubcommand(Command[0], I, Plugin);
    append(Command, addedFlags(I, Prefix, Plugin));
    setenv(InvocationVariable, joinArguments(I.forLinker()).c_str(), 1);
  } else if (I.Own.Frames != "off" || I.Own.Profile) {
    die("unsupported target '" + T.name() +
        "'; fpchain supports x86-64, i386, AArch64 and ARM");
  }
  append(Command, I.Tail);

  // Without a sysroot, freestanding code still compiles, and other code fails
  // on some header or other.
  if (!lacksSysroot(I, IsCXX))
    execute(Command);
  int Status = run(Command);
  if (Status != 0)
    report("note", "there is no sysroot for " + T.name() +
                       "; install the package " + T.package() +
                       " or pass one with --sysroot");
  return Status;
}
