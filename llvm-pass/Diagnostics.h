// Errors and remarks, through the host's own diagnostic handler.
#ifndef FPCHAIN_DIAGNOSTICS_H
#define FPCHAIN_DIAGNOSTICS_H

#include "llvm/ADT/Twine.h"

namespace llvm {
class DebugLoc;
class Function;
class MachineInstr;
} // namespace llvm

namespace fpchain {

/// Fails the compilation with "fpchain: function 'F' <Message>". Passes go on
/// running afterwards, so the code must be left well-formed.
void refuse(const llvm::Function &F, const llvm::Twine &Message);
void refuse(const llvm::Function &F, const llvm::DebugLoc &Where,
            const llvm::Twine &Message);

/// Prologues have no line, so this takes the nearest instruction that has one.
void refuse(const llvm::MachineInstr &MI, const llvm::Twine &Message);

/// The verifier's error: "... breaks the frame chain: <Problem>: <MI>".
void reportBrokenChain(const llvm::MachineInstr &MI,
                       const llvm::Twine &Problem);

/// Says what was changed in \p F and why, under -Rpass=fpchain.
void remark(const llvm::Function &F, llvm::StringRef Name,
            const llvm::Twine &Message);

} // namespace fpchain

#endif
