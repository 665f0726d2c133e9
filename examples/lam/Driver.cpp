// lamc: translates one Lam file to IR, and has the configured C compiler make a
// program of it, the runtime and any C that the user adds.
#include "Lam.h"

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>
#include <sys/mman.h>
#include <unistd.h>

using namespace lam;
namespace fs = std::filesystem;

static const char Usage[] =
    R"(usage: lamc [OPTIONS] PROGRAM.lam [C FILES AND OBJECTS]

  -o FILE       the program to write (a.out)
  -p            profile: each run writes a file for `fpchain report`
  --emit-llvm   print the IR and stop
  --config      print how lamc was configured

Other options, such as -O0 or -lm, go to the C compiler.
)";

[[noreturn]] static void fail(const std::string &Message) {
  std::cerr << "lamc: error: " << Message << '\n';
  exit(1);
}

static void showError(const std::string &Path, const std::string &Source,
                      const Error &E) {
  std::istringstream Lines(Source + '\n');
  std::string Line;
  for (unsigned I = 0; I < E.At.Line; ++I)
    std::getline(Lines, Line);
  std::string Indent = Line.substr(0, E.At.Column - 1);
  for (char &C : Indent)
    C = C == '\t' ? C : ' ';
  std::cerr << Path << ':' << E.At.Line << ':' << E.At.Column
            << ": error: " << E.Message << "\n  " << Line << "\n  " << Indent
            << "^\n";
}

static std::string translate(const std::string &Path) {
  std::ifstream File(Path);
  if (!File || fs::is_directory(Path))
    fail("cannot read " + Path + ": " + strerror(File ? EISDIR : errno));
  std::string Source(std::istreambuf_iterator<char>(File), {});
  if (Source.compare(0, 3, "\xef\xbb\xbf") == 0) // a byte order mark
    Source.erase(0, 3);
  try {
    return generate(parse(Source), Path);
  } catch (const Error &E) {
    showError(Path, Source, E);
    exit(1);
  }
}

/// The whole stack must keep the chain, so the runtime and the user's C go
/// through the same compiler as the IR. -p is one more option for it.
[[noreturn]] static void compile(const std::string &IR,
                                 const std::vector<std::string> &Options) {
  int Input = memfd_create("ir", 0);
  if (write(Input, IR.data(), IR.size()) != ssize_t(IR.size()) ||
      lseek(Input, 0, SEEK_SET) != 0 || dup2(Input, STDIN_FILENO) < 0)
    fail(std::string("cannot pass on the IR: ") + strerror(errno));

  std::vector<std::string> Command = Config.Compiler;
  const std::string &Home = Config.SourceDirectory;
  Command.insert(Command.end(),
                 {"-O2", "-g", "-Wno-override-module", "-I" + Home, "-xir", "-",
                  "-xnone", Home + "/runtime.c"});
  Command.insert(Command.end(), Options.begin(), Options.end());
  Command.insert(Command.end(), Config.Libraries.begin(),
                 Config.Libraries.end());
  std::vector<char *> Argv(Command.size() + 1);
  for (size_t I = 0; I < Command.size(); ++I)
    Argv[I] = Command[I].data();
  execvp(Argv[0], Argv.data());
  fail("cannot run " + Command[0] + ": " + strerror(errno));
}

int main(int argc, char **argv) try {
  std::string Path;
  std::vector<std::string> Options;
  bool EmitsIR = false;
  for (const std::string &Arg :
       std::vector<std::string>(argv + 1, argv + argc)) {
    if (Arg == "--help") {
      std::cout << Usage;
      return 0;
    }
    if (Arg == "--config") {
      std::cout << "frame pointers: "
                << (Config.HasFramePointers ? "yes" : "no")
                << "\ncompiler: " << Config.Compiler[0] << '\n';
      return 0;
    }
    if (Arg == "-p" && !Config.HasFramePointers)
      fail("-p needs a lamc that was configured with --enable-frame-pointers");
    if (Arg == "--emit-llvm")
      EmitsIR = true;
    else if (fs::path(Arg).extension() != ".lam")
      Options.push_back(Arg);
    else if (!Options.empty() && Options.back() == "-o")
      fail("-o " + Arg + " would overwrite a source file");
    else if (!Path.empty())
      fail("a program is one .lam file");
    else
      Path = Arg;
  }
  if (Path.empty())
    fail("no .lam file; see lamc --help");
  std::string IR = translate(Path);
  if (!EmitsIR)
    compile(IR, Options);
  std::cout << IR;
  return 0;
} catch (const std::exception &E) {
  fail(E.what());
}
