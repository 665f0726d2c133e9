// A tail call runs after the epilogue, yet LLVM folds the load of its target
// into it even where that may read a local:
//
//   add rsp, 16384                     mov r11, [rbp + 8*rsi - 16384]
//   pop rbp                       =>   leave
//   jmp [rsp + 8*rsi - 16392]          jmp r11
//
// On the left, a signal before the jump overwrites the table. On the right the
// load is an instruction like any other, which keeps the frame alive up to it.
#ifndef FPCHAIN_X86_OPT_TAILCALLTARGETS_H
#define FPCHAIN_X86_OPT_TAILCALLTARGETS_H

#include "X86/ISA.h"

namespace fpchain::x86 {

/// After register allocation and before frame layout, in either word size.
/// Returns whether it changed anything.
bool loadTailCallTargets(llvm::MachineFunction &MF, const ISA &I);

} // namespace fpchain::x86

#endif
