// An unwinder sets the stack pointer from the frame that it leaves. After a
// guaranteed tail call that frame lies elsewhere than the invoke put it, and
// the epilogue would pop the wrong words into the frame register.
#include "Compat/Compat.h"
#include "Frame/Analysis.h"

#include "llvm/IR/CFG.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;
using namespace fpchain;

static constexpr StringLiteral PadsRestore = "fpchain-pads-restore-sp";

static void restoreStackPointerIn(BasicBlock &Pad) {
  IRBuilder<> Builder(&Pad, Pad.begin());
  PHINode *Saved = Builder.CreatePHI(Builder.getPtrTy(), pred_size(&Pad));
  for (BasicBlock *Invoker : predecessors(&Pad)) {
    Builder.SetInsertPoint(Invoker->getTerminator());
    Saved->addIncoming(Builder.CreateStackSave(), Invoker);
  }
  Builder.SetInsertPoint(Pad.getFirstInsertionPt());
  Builder.CreateStackRestore(Saved);
  // With a dynamic allocation, no spill slot is addressed from that pointer.
  Builder.CreateAlloca(Builder.getInt8Ty(), Builder.getInt32(0));
  remark(*Pad.getParent(), "LandingPad",
         "a landing pad restores the stack pointer, which a guaranteed tail "
         "call may have moved");
}

void compat::restoreStackPointerInPads(Function &F) {
  if (!inLLVM(21, 22))
    return;
  F.addFnAttr(PadsRestore);
  for (BasicBlock &BB : F)
    if (BB.isLandingPad() && !pred_empty(&BB))
      restoreStackPointerIn(BB);
}

/// On the way to a landing pad the unwinder pops what the invoke pushed. A tail
/// call may have popped some of it already, and the stack pointer would then
/// stand among the locals until the pad restores it.
void compat::keepArgumentsOnUnwind(MachineFunction &MF) {
  if (!MF.getFunction().hasFnAttribute(PadsRestore))
    return;
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : make_early_inc_range(MBB))
      if (const MCCFIInstruction *CFI = directiveOf(MI);
          CFI && CFI->getOperation() == MCCFIInstruction::OpGnuArgsSize)
        MI.eraseFromParent();
}
