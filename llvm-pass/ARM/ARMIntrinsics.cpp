// The intrinsics that read the chain or switch it.
#include "ARM/ARMPasses.h"
#include "Diagnostics.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::arm;

/// LLVM would follow [fp] and [fp+4]. This leaves it only its own frame pointer
/// to supply, which stays where the caller's is saved.
void arm::lowerFrameAddresses(Function &F, fpchain_layout Layout) {
  fpchain_layout_info Record = fpchain_describe_layout(Layout);
  if (Record.previous_fp_offset == 0)
    return;
  // In case the same IR is given to a code generator again.
  constexpr StringLiteral Lowered = "fpchain.stock-frame";
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Call = dyn_cast<IntrinsicInst>(&I);
    if (!Call || (Call->getIntrinsicID() != Intrinsic::frameaddress &&
                  Call->getIntrinsicID() != Intrinsic::returnaddress))
      continue;
    bool WantsFrame = Call->getIntrinsicID() == Intrinsic::frameaddress;
    uint64_t Depth = cast<ConstantInt>(Call->getArgOperand(0))->getZExtValue();
    if ((!WantsFrame && Depth == 0) || Call->hasMetadata(Lowered))
      continue;

    IRBuilder<> Builder(Call);
    Type *Pointer = Call->getType();
    auto Offset = [&](Value *Base, int Bytes) {
      return Builder.CreatePtrAdd(
          Base, ConstantInt::getSigned(Builder.getInt32Ty(), Bytes));
    };
    CallInst *Stock = Builder.CreateIntrinsic(Intrinsic::frameaddress, Pointer,
                                              Builder.getInt32(0));
    Stock->setMetadata(Lowered, MDNode::get(F.getContext(), {}));
    Value *Result = Offset(Stock, -Record.previous_fp_offset);
    while (Depth--)
      Result = Builder.CreateLoad(Pointer,
                                  Offset(Result, Record.previous_fp_offset));
    if (!WantsFrame)
      Result = Builder.CreateLoad(Pointer,
                                  Offset(Result, Record.return_address_offset));
    Call->replaceAllUsesWith(Result);
    Call->eraseFromParent();
  }
}

/// LLVM's expansion raises sp first, which leaves the frame register on records
/// that a signal would overwrite, and in Thumb it encodes r11 as r3.
static void expandLongJump(const Frame &F, MachineInstr &Jump) {
  const ISA &I = F.I;
  enum { FrameOffset = 0, TargetOffset = 4, StackOffset = 8 };
  // Nothing else is live, and Thumb-1 loads only low registers.
  Register Buffer = Jump.getOperand(0).getReg();
  SmallVector<MCRegister, 4> Free(ArrayRef(I.R).take_front(4));
  erase(Free, Buffer.asMCReg());
  MCRegister Target = Free[0], Stack = Free[1], Link = Free[2];

  Emitter Out = Emitter::before(F, Jump);
  Out.load(Target, Buffer, TargetOffset);
  Out.load(Stack, Buffer, StackOffset);
  Out.note({Note::Jump, I.numberOf(Stack), I.numberOf(Target)});
  bool Direct = !F.isThumb1() || F.FP == I.R[7];
  Out.load(Direct ? F.FP : Link, Buffer, FrameOffset);
  if (!Direct)
    Out.move(F.FP, Link);
  // Stock code may have called __builtin_setjmp, and expect the other register.
  if (F.FP == I.R[11])
    Out.move(I.R[7], F.FP);
  else if (F.isSwapped())
    Out.move(I.R[11], F.FP);
  Out.move(I.SP, Stack);
  Out.branchTo(Target);
  Jump.eraseFromParent();
}

void arm::expandLongJumps(const Frame &F) {
  for (MachineBasicBlock &MBB : F.MF)
    for (MachineInstr &MI : make_early_inc_range(MBB.terminators()))
      if (MI.getOpcode() == F.I.Int_eh_sjlj_longjmp ||
          MI.getOpcode() == F.I.tInt_eh_sjlj_longjmp) {
        expandLongJump(F, MI);
        remark(F.MF.getFunction(), "LongJump",
               "__builtin_longjmp switches the frame register before sp");
      }
}
