// Where a callee pops its arguments and the caller takes the space back at
// once, the unwind table misses the instruction in between. It matters without
// a record, and the amounts are known only before frame layout.
#include "Compat/Compat.h"
#include "Frame/Analysis.h"
#include "X86/ISA.h"

using namespace llvm;
using namespace fpchain;

void compat::PoppingCalls::collect(MachineFunction &MF) {
  Calls.clear();
  if (!inLLVM(21, 22) || framesOf(MF.getFunction()) != Frames::Reserve)
    return;
  for (MachineBasicBlock &MBB : MF) {
    MachineInstr *Call = nullptr;
    for (MachineInstr &MI : MBB)
      if (MI.isCall())
        Call = &MI;
      else if (Call && poppedByCallee(MI))
        Calls.emplace_back(Call, poppedByCallee(MI));
  }
}

void compat::PoppingCalls::describe(MachineFunction &MF, const x86::ISA &I) {
  const TargetFrameLowering &TFL = *MF.getSubtarget().getFrameLowering();
  if (Calls.empty() || TFL.hasFP(MF) || !TFL.hasReservedCallFrame(MF))
    return;
  for (auto [Call, Bytes] : Calls) {
    MachineBasicBlock &MBB = *Call->getParent();
    auto Next = std::next(MachineBasicBlock::iterator(Call));
    addCFI(MBB, Next, MCCFIInstruction::createAdjustCfaOffset(nullptr, -Bytes));
    // An epilogue may have absorbed the adjustment, and states its own offset.
    if (Next != MBB.end() && !Next->getFlag(MachineInstr::FrameDestroy) &&
        (Next->getOpcode() == I.SubImmediate || Next->getOpcode() == I.Lea) &&
        Next->getOperand(0).getReg() == I.SP)
      addCFI(MBB, std::next(Next),
             MCCFIInstruction::createAdjustCfaOffset(nullptr, Bytes));
  }
}
