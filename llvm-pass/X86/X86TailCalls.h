// Guaranteed tail calls, which move the return address.
#ifndef FPCHAIN_X86_X86TAILCALLS_H
#define FPCHAIN_X86_X86TAILCALLS_H

#include "X86/X86ISA.h"

namespace fpchain::x86 {

/// LLVM 22 lowers a musttail call in such a convention as if its stack
/// arguments were in place already. A `tail` call is lowered correctly and is
/// as guaranteed there, which checkTailCalls confirms.
void mendMustTailCalls(llvm::Function &F, const ISA &I);

/// After instruction selection.
void checkTailCalls(llvm::MachineFunction &MF, const ISA &I);

/// After frame layout. A function that tail-calls with more stack arguments
/// than it received makes room for them above its record. The last word of that
/// room gets a copy of the return address:
///
///   return address | room ... | copy | caller's fp <- fp
///
/// Outgoing arguments never reach the copy, since their own return address lies
/// at or above it. An interrupt handler's padding is used in the same way.
void copyReturnAddress(llvm::MachineFunction &MF, const ISA &I);

/// After frame layout. On the way to a landing pad the unwinder pops what the
/// invoke pushed. A tail call may have popped some of it already, and the stack
/// pointer would then stand among the locals until the pad restores it.
void keepArgumentsOnUnwind(llvm::MachineFunction &MF);

/// Whether an error code lies between the stack pointer and the return address
/// on entry.
bool receivesErrorCode(const llvm::Function &F);

} // namespace fpchain::x86

#endif
