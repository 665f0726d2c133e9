// Thumb-1 cannot pop r11, and LLVM's `pop {r1}; mov r11, r1` leaves it for an
// instant on a record that a signal would overwrite. This reloads it first.
#include "ARM/ISA.h"
#include "Compat/Compat.h"

using namespace llvm;
using namespace fpchain;

void compat::unlinkBeforePop(const arm::Frame &F, MachineInstr &Pop) {
  MachineInstr *Move = Pop.getNextNode();
  if (!inLLVM(21, 22) || !Move || Move->getOpcode() != F.I.tMOVr ||
      Move->getOperand(0).getReg() != F.FP)
    return;
  Register Scratch = Move->getOperand(1).getReg();
  for (auto [Index, MO] : enumerate(F.I.listOf(Pop)))
    if (MO.getReg() == Scratch) {
      arm::Emitter Out = arm::Emitter::before(F, Pop);
      Out.flagged(MachineInstr::FrameDestroy).load(Scratch, F.I.SP, 4 * Index);
      Out.move(F.FP, Scratch);
      Out.barrier();
      return Move->eraseFromParent();
    }
}
