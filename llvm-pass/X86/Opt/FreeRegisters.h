// Frees callee-saved registers on the paths that make no call.
//
// A value that lives across one call, however cold, gets a callee-saved
// register for its whole life, most often from the first instruction on:
//
//   mov rbx, rdi                      test rdi, rdi
//   test rbx, rbx                     jz   done
//   jz   done               =>        mov  rbx, rdi
//   call f                            call f
//
// On the left rbx must be saved on every path. Outside the region that calls, a
// scratch register does as well, with a copy on the edges of that region.
#ifndef FPCHAIN_X86_OPT_FREEREGISTERS_H
#define FPCHAIN_X86_OPT_FREEREGISTERS_H

#include "X86/Opt/Flow.h"
#include "X86/Opt/Machine.h"

namespace fpchain::x86 {

/// Frees those of \p Candidates outside \p Region for which that is expected to
/// pay, and returns them. The blocks made for the copies join the region.
GprSet freeRegisters(llvm::MachineFunction &MF, Flow &Graph, Blocks &Region,
                     llvm::ArrayRef<llvm::MCRegister> Candidates,
                     const Machine &X86);

} // namespace fpchain::x86

#endif
