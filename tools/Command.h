// The subcommands of `fpchain`. Each registers itself from its own folder:
//
//   static Command Check("check", "verify that binaries keep the chain", run);
#ifndef FPCHAIN_TOOLS_COMMAND_H
#define FPCHAIN_TOOLS_COMMAND_H

#include "support/ExitStatus.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/Twine.h"
#include <string>

namespace fpchain {

struct Command {
  /// Takes the arguments after the subcommand's name; returns the exit status.
  using Function = int (*)(llvm::ArrayRef<const char *> Args);

  /// A command with no summary is left out of --help.
  Command(llvm::StringRef Name, llvm::StringRef Summary, Function Run);

  llvm::StringRef Name, Summary;
  Function Run;
};

/// Prints one line to standard error and returns ExitBadInput.
int fail(const llvm::Twine &Message);

/// The folder that holds this program's bin/, lib/ and include/.
std::string installPrefix();

} // namespace fpchain

#endif
