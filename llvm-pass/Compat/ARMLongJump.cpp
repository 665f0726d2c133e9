// LLVM's expansion of __builtin_longjmp raises sp first, which leaves the frame
// register on records that a signal would overwrite, and in Thumb it encodes
// r11 as r3.
#include "ARM/ISA.h"
#include "Compat/Compat.h"

using namespace llvm;
using namespace fpchain;

static void expandLongJump(const arm::Frame &F, MachineInstr &Jump) {
  const arm::ISA &I = F.I;
  enum { FrameOffset = 0, TargetOffset = 4, StackOffset = 8 };
  // Nothing else is live, and Thumb-1 loads only low registers.
  Register Buffer = Jump.getOperand(0).getReg();
  SmallVector<MCRegister, 4> Free(ArrayRef(I.R).take_front(4));
  erase(Free, Buffer.asMCReg());
  MCRegister Target = Free[0], Stack = Free[1], Link = Free[2];

  arm::Emitter Out = arm::Emitter::before(F, Jump);
  Out.load(Target, Buffer, TargetOffset);
  Out.load(Stack, Buffer, StackOffset);
  Out.noteJump(Stack, Target);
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

void compat::expandLongJumps(const arm::Frame &F) {
  if (!inLLVM(21, 22))
    return;
  for (MachineBasicBlock &MBB : F.MF)
    for (MachineInstr &MI : make_early_inc_range(MBB.terminators()))
      if (MI.getOpcode() == F.I.Int_eh_sjlj_longjmp ||
          MI.getOpcode() == F.I.tInt_eh_sjlj_longjmp) {
        expandLongJump(F, MI);
        remark(F.MF.getFunction(), "LongJump",
               "__builtin_longjmp switches the frame register before sp");
      }
}
