// fpchain-cc and fpchain-c++: clang, with the plugin loaded and with
// fpchain-ld for a linker.
#include "Invocation.h"

#include <cstdio>
#include <cstdlib>
#include <sys/stat.h>

using namespace fpchain::driver;

static void printHelp(const std::string &Name) {
  std::printf("usage: %s [CLANG ARGUMENTS] [FLAGS]\n\n"
              "clang " FPCHAIN_LLVM_MAJOR ", with a guaranteed frame-pointer "
              "chain. Its own flags:\n\n%s\n"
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

static std::string checkedClang(bool IsCXX, Arguments &Mode) {
  std::string Clang = findClang();
  if (Clang != FPCHAIN_CLANG) {
    std::string Version = firstLineOf({Clang, "--version"});
    if (!isOurLLVM(Version))
      die("the plugin needs clang " FPCHAIN_LLVM_MAJOR ", but " + Clang +
          " is '" + Version + "'");
  }
  if (IsCXX && isProgram(Clang + "++"))
    return Clang + "++";
  if (IsCXX)
    Mode.emplace_back("--driver-mode=g++");
  return Clang;
}

/// ccache sees neither FPCHAIN_FLAGS nor the plugin; ccache.h says how they get
/// into its hash. It sets CCACHE_DISABLE for the compiler that it runs.
static Arguments ccacheFlags(const Invocation &I, const std::string &Prefix,
                             const std::string &Plugin) {
  if (!std::getenv("CCACHE_DISABLE"))
    return {};
  Arguments Flags = {"-include", Prefix + "/lib/fpchain/ccache.h"};
  if (!I.OnlyPreprocesses)
    return Flags;
  std::string Key;
  for (const std::string &File : {Plugin, findClang()}) {
    struct stat Status = {};
    stat(File.c_str(), &Status);
    for (long long Field :
         {Status.st_size, Status.st_mtim.tv_sec, Status.st_mtim.tv_nsec})
      Key += std::to_string(Field) + ' ';
  }
  // In decimal, so that it needs no quoting.
  for (unsigned char C : environment("FPCHAIN_FLAGS") + '\n' +
                             environment("FPCHAIN_PLUGIN_FLAGS"))
    Key += std::to_string(C) + '.';
  Flags.push_back("-DFPCHAIN_CCACHE_KEY=\"fpchain " + Key + '"');
  return Flags;
}

int main(int argc, char **argv) {
  std::string Name = baseName(argv[0]);
  bool IsCXX = FPCHAIN_DRIVER_IS_CXX || contains(Name, "++");
  Invocation I = readCommandLine(Name, {argv + 1, argv + argc});
  Arguments Command;
  Command.insert(Command.begin(), checkedClang(IsCXX, Command));
  std::string Prefix = folderAboveSelf(1);
  if (I.WantsHelp)
    printHelp(Name);

  if (I.HasConfigFile && I.Triple.empty()) {
    Arguments Query = {Command[0], "-print-target-triple"};
    append(Query, I.SearchArgs);
    I.Triple = firstLineOf(Query);
  }
  Target T = I.target();
  append(Command, I.ClangArgs);
  if (!T.isSupported()) {
    if (I.Own.Frames != "off" || I.Own.Profile)
      die("unsupported target '" + T.name() +
          "'; fpchain supports x86-64, i386, AArch64 and ARM on Linux");
    append(Command, I.Tail);
    execute(Command);
  }

  std::string Plugin = findPlugin(Prefix);
  Arguments Added = I.Own.clangFlags();
  Added.push_back("-fpass-plugin=" + Plugin);
  // clang's own subcommands are known by the first argument.
  if (!I.ClangArgs.empty() && startsWith(I.ClangArgs[0], "-cc1")) {
    Command = {Command[0]};
    append(Command, I.ClangArgs);
    if (I.ClangArgs[0] == "-cc1") {
      Command.push_back(Added.back());
      for (const std::string &Flag : I.Own.pluginFlags())
        append(Command, {"-mllvm", Flag});
    }
    append(Command, I.Tail);
    execute(Command);
  }

  // The prefix's include/ may hold the host's headers, which a cross compiler
  // must not see, so fpchain's are also linked into a folder of their own.
  append(Added, {"-isystem", Prefix + "/lib/fpchain/include",
                 "--ld-path=" + Prefix + "/lib/fpchain/fpchain-ld"});
  append(Added, ccacheFlags(I, Prefix, Plugin));
  if (I.UsesLTO && I.UseLinker.empty() && I.LinkerPath.empty())
    Added.push_back("-fuse-ld=" + (I.UseLinker = "lld"));
  setenv(InvocationVariable, joinArguments(I.forLinker()).c_str(), 1);

  Command.emplace_back("--start-no-unused-arguments");
  append(Command, Added);
  Command.emplace_back("--end-no-unused-arguments");
  append(Command, I.Tail);

  // Without a sysroot, freestanding code still compiles, and other code fails
  // on some header of the host's.
  if (T.isHost() || !T.isGnuLinux() || !I.SearchArgs.empty() ||
      T.hasSystemHeaders(IsCXX))
    execute(Command);
  int Status = run(Command);
  if (Status != 0)
    report("note", "there is no sysroot for " + T.name() +
                       "; install the package " + T.package() +
                       " or pass --sysroot");
  return Status;
}
