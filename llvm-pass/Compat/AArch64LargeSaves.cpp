// preserve_all can save more than the 512 bytes that a pair of general
// registers reaches, and a record brings it 16 nearer. LLVM would let the
// offset wrap around. Vector pairs reach twice as far, so they go on top.
#include "Compat/Compat.h"

using namespace llvm;
using namespace fpchain;

void compat::saveVectorsHighest(MachineFunction &MF) {
  if (!inLLVM(21, 22))
    return;
  CallingConv::ID Convention = MF.getFunction().getCallingConv();
  if (Convention != CallingConv::PreserveAll &&
      Convention != CallingConv::AnyReg)
    return;
  MachineRegisterInfo &MRI = MF.getRegInfo();
  const TargetRegisterClass *Vectors =
      registerClassNamed(*MRI.getTargetRegisterInfo(), "FPR128");
  SmallVector<MCPhysReg, 64> Order;
  for (const MCPhysReg *Reg = MRI.getCalleeSavedRegs(); *Reg; ++Reg)
    if (Vectors->contains(*Reg))
      Order.push_back(*Reg);
  // d8 is listed beside q8. It would be counted in the area, but get no slot.
  for (const MCPhysReg *Reg = MRI.getCalleeSavedRegs(); *Reg; ++Reg)
    if (none_of(Order, [&](MCPhysReg Listed) {
          return MRI.getTargetRegisterInfo()->isSubRegisterEq(Listed, *Reg);
        }))
      Order.push_back(*Reg);
  MRI.setCalleeSavedRegs(Order);
}
