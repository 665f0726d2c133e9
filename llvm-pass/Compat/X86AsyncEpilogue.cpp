// A Swift async epilogue drops the context with an addition, into which LLVM
// folds a call's, even when it then resets the stack pointer from the frame
// register in between.
#include "Compat/Compat.h"
#include "X86/ISA.h"

using namespace llvm;
using namespace fpchain;

void compat::mendAsyncEpilogues(MachineFunction &MF, const x86::ISA &I) {
  if (!inLLVM(21, 22))
    return;
  for (MachineInstr &Pop : MF.getRegInfo().def_instructions(I.FP)) {
    MachineInstr *Add = Pop.getPrevNode();
    if (!I.isPopOf(Pop, I.FP) || !Add || Add->getOpcode() != I.AddImmediate)
      continue;
    MachineInstr *Reset = Add->getPrevNode();
    if (!Reset || Reset->getOpcode() != I.Lea ||
        Reset->getOperand(0).getReg() != I.SP ||
        Add->getOperand(0).getReg() != I.SP)
      continue;
    if (std::optional<int64_t> Offset = x86::displacementFrom(*Reset, 1, I.FP))
      Add->getOperand(2).setImm(-*Offset);
  }
}
