// Dispatches `fpchain COMMAND ...`.
#include "Command.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"
#include <map>

using namespace llvm;
using namespace fpchain;

static std::map<StringRef, const Command *> &commands() {
  static std::map<StringRef, const Command *> Commands;
  return Commands;
}

Command::Command(StringRef Name, StringRef Summary, Function Run)
    : Name(Name), Summary(Summary), Run(Run) {
  commands()[Name] = this;
}

int fpchain::fail(const Twine &Message) {
  errs() << "fpchain: error: " << Message << '\n';
  return ExitBadInput;
}

std::string fpchain::installPrefix() {
  std::string Self = sys::fs::getMainExecutable("fpchain", nullptr);
  return sys::path::parent_path(sys::path::parent_path(Self)).str();
}

static void printUsage(raw_ostream &OS) {
  OS << "usage: fpchain COMMAND [ARGUMENTS]\n\n";
  for (const auto &[Name, C] : commands())
    if (!C->Summary.empty())
      OS << "  " << left_justify(Name, 9) << C->Summary << '\n';
  OS << "\n`fpchain COMMAND --help` describes one.\n";
}

int main(int argc, char **argv) {
  if (argc < 2) {
    printUsage(errs());
    return ExitBadInput;
  }
  StringRef Name = argv[1];
  if (Name == "--help" || Name == "-h" || Name == "help") {
    printUsage(outs());
    return 0;
  }
  if (Name == "--version") {
    outs() << "fpchain " FPCHAIN_VERSION " (LLVM " LLVM_VERSION_STRING ")\n";
    return 0;
  }
  auto Found = commands().find(Name);
  if (Found == commands().end())
    return fail("unknown command '" + Name + "'; see fpchain --help");
  return Found->second->Run(ArrayRef<const char *>(argv + 2, argv + argc));
}
