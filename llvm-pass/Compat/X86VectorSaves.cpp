// Saving a vector register realigns the frame, but layout learns so only after
// it has dropped the record of pushed arguments, and then addresses locals
// wrongly between the pushes.
#include "Compat/Compat.h"

using namespace llvm;
using namespace fpchain;

void compat::alignForVectorSaves(MachineFunction &MF) {
  if (!inLLVM(21, 22))
    return;
  const Function &F = MF.getFunction();
  if (F.getCallingConv() == CallingConv::C &&
      !F.hasFnAttribute("no_caller_saved_registers"))
    return;
  const TargetRegisterInfo &TRI = *MF.getSubtarget().getRegisterInfo();
  BitVector Saved;
  MF.getSubtarget().getFrameLowering()->determineCalleeSaves(MF, Saved);
  for (unsigned Reg : Saved.set_bits())
    MF.getFrameInfo().ensureMaxAlignment(
        TRI.getSpillAlign(*TRI.getMinimalPhysRegClass(Reg)));
}
