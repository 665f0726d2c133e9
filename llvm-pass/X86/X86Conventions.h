// Keeps calling conventions out of the frame register.
//
// ghccc and HiPE pass a value in it, which moves to another register. Those
// two, intel_ocl_bicc with AVX-512 and no_callee_saved_registers let the callee
// destroy it; compiled callees never do, so calls are told that it survives.
#ifndef FPCHAIN_X86_X86CONVENTIONS_H
#define FPCHAIN_X86_X86CONVENTIONS_H

#include "X86/X86ISA.h"
#include "llvm/IR/CallingConv.h"

namespace fpchain {
class Target;
} // namespace fpchain

namespace fpchain::x86 {

bool changesConvention(llvm::CallingConv::ID Convention,
                       const llvm::AttributeList &Attributes,
                       const llvm::Function &In, const ISA &I);

/// Before instruction selection. On i386 the PLT needs ebx, which is ghccc's
/// first argument, so such calls take their target from the GOT.
void bypassPLT(llvm::Function &F, const ISA &I);

/// After instruction selection.
void freeFrameRegister(llvm::MachineFunction &MF, const ISA &I);

/// After frame layout: HiPE's stack check reads the process from its register.
void renameHiPEStackCheck(llvm::MachineFunction &MF, const ISA &I);
bool growsHiPEStack(const llvm::MachineInstr &MI);

/// Instruction selection marks a function for an error once it has seen an
/// invoke whose convention destroys the frame register, and a plugin cannot
/// take the mark back. So such an invoke goes through selection as a plain call
/// behind an invoke of a placeholder, whose unwind edge it then takes over.
void splitInvokes(llvm::Function &F, const Target &T);
void rejoinInvokes(llvm::MachineFunction &MF, const ISA &I);

} // namespace fpchain::x86

#endif
