// On ARM and AArch64, a callee with guaranteed tail calls owns and pops its
// stack arguments rounded up to the stack's alignment. LLVM's caller sets aside
// the bare size on ARM, and at -O0 on AArch64, and keeps a spill where a tail
// call puts a record. On ARM it also expects a multiple of 16 to go, so its
// epilogue would pop the wrong words.
#include "Compat/Compat.h"

using namespace llvm;
using namespace fpchain;

void compat::mendCalleePops(MachineFunction &MF) {
  if (!inLLVM(21, 22))
    return;
  const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
  Align StackAlign = MF.getDataLayout().getStackAlignment().valueOrOne();
  MachineFrameInfo &MFI = MF.getFrameInfo();
  bool Mended = false;
  MachineInstr *Setup = nullptr;
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB) {
      if (TII.isFrameSetup(MI))
        Setup = &MI;
      if (!poppedByCallee(MI))
        continue;
      int64_t Bytes = alignTo(MI.getOperand(0).getImm(), StackAlign);
      Mended |= Bytes != poppedByCallee(MI);
      Setup->getOperand(0).setImm(Bytes);
      MI.getOperand(0).setImm(Bytes);
      MI.getOperand(1).setImm(Bytes);
      for (auto *In = &MBB; In != Setup->getParent(); In = In->getPrevNode())
        In->setCallFrameSize(Bytes);
      // This decides whether the register allocator sets a base pointer aside.
      MFI.setMaxCallFrameSize(
          std::max<uint64_t>(MFI.getMaxCallFrameSize(), Bytes));
    }
  if (Mended)
    remark(MF.getFunction(), "CalleePop",
           "corrected the number of bytes that it expects a callee to pop");
}

/// The register allocator may spill or reload from sp between such a call and
/// the instruction that takes the popped bytes back.
void compat::undoPopsAtOnce(MachineFunction &MF) {
  if (!inLLVM(21, 22))
    return;
  for (MachineBasicBlock &MBB : MF) {
    MachineInstr *Call = nullptr;
    for (MachineInstr &MI : make_early_inc_range(MBB))
      if (MI.isCall() && !MI.isReturn())
        Call = &MI;
      else if (Call && poppedByCallee(MI))
        MBB.insertAfterBundle(Call->getIterator(), MI.removeFromParent());
  }
}
