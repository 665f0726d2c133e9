// A lone save could be paired with a later spill to the slot beside it, and so
// come after the directive that describes it.
#include "Compat/Compat.h"

using namespace llvm;
using namespace fpchain;

void compat::keepSavesInPlace(MachineFunction &MF) {
  if (!inLLVM(21, 22))
    return;
  constexpr auto SuppressPair = MachineMemOperand::MOTargetFlag1;
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB)
      if (MI.getFlag(MachineInstr::FrameSetup) && MI.mayStore() &&
          MI.hasOneMemOperand())
        MI.memoperands().front()->setFlags(SuppressPair);
}
