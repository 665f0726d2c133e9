// LLVM installs no header with a target's opcodes and registers, so they are
// looked up by their TableGen names. Look each one up once per target.
#ifndef FPCHAIN_NAMES_H
#define FPCHAIN_NAMES_H

#include "llvm/ADT/StringRef.h"
#include "llvm/MC/MCRegister.h"

namespace llvm {
class TargetMachine;
class TargetRegisterClass;
class TargetRegisterInfo;
} // namespace llvm

namespace fpchain {

// A missing name means another LLVM than the one built for, and is fatal.
unsigned opcodeNamed(const llvm::TargetMachine &TM, llvm::StringRef Name);
llvm::MCRegister registerNamed(const llvm::TargetMachine &TM,
                               llvm::StringRef Name);
const llvm::TargetRegisterClass *
registerClassNamed(const llvm::TargetRegisterInfo &TRI, llvm::StringRef Name);
/// The ID of the pass that has \p Name on the command line.
const void *passNamed(llvm::StringRef Name);

} // namespace fpchain

#endif
