// The work on IR that all targets share.
#ifndef FPCHAIN_PREPARE_H
#define FPCHAIN_PREPARE_H

#include "Target.h"

namespace llvm {
class Use;
} // namespace llvm

namespace fpchain {

void prepareModule(llvm::Module &M, Target &T);
void prepareFunction(llvm::Function &F, const Target &T);

/// Passes an instruction's operand through an empty asm, so that instruction
/// selection takes it from a register and cannot fold it.
void hideInRegister(llvm::Use &Pointer);

} // namespace fpchain

#endif
