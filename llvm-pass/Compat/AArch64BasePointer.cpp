// A frame of variable size may address its locals from x19. LLVM overlooks that
// preserve_none destroys that register, and that ghccc passes in it.
#include "AArch64/ISA.h"
#include "Compat/Compat.h"

#include "llvm/MC/MCDwarf.h"

using namespace llvm;
using namespace fpchain;

/// How far the CFA lies above x29, once the function has a prologue.
static int64_t distanceToCFA(const MachineFunction &MF, const aarch64::ISA &I) {
  unsigned FP = MF.getSubtarget().getRegisterInfo()->getDwarfRegNum(I.FP, true);
  for (const MCCFIInstruction &Directive : MF.getFrameInstructions())
    if (Directive.getOperation() == MCCFIInstruction::OpDefCfa &&
        Directive.getRegister() == FP)
      return Directive.getOffset();
  llvm_unreachable("a frame of variable size is described by x29");
}

static bool hasBasePointer(const MachineFunction &MF, const aarch64::ISA &I) {
  auto Sets = [&](const MachineInstr &MI) {
    return I.addendOf(MI) == 0 && MI.getOperand(0).getReg() == I.BasePointer &&
           MI.getOperand(1).getReg() == I.SP;
  };
  return MF.getRegInfo().isReserved(I.BasePointer) &&
         any_of(MF, [&](const MachineBasicBlock &MBB) {
           return any_of(MBB, Sets);
         });
}

/// Sets x19 to the stack pointer that the prologue ended with.
static void computeBasePointer(MachineBasicBlock &MBB,
                               MachineBasicBlock::iterator Before,
                               int64_t Distance, const aarch64::ISA &I) {
  I.addConstant(MBB, Before, I.BasePointer, I.FP, -Distance);
  const MachineFunction &MF = *MBB.getParent();
  if (!MF.getSubtarget().getRegisterInfo()->hasStackRealignment(MF))
    return;
  // A logical immediate: 64 bits wide, its rotation, its ones less one.
  unsigned Ones = 64 - Log2(MF.getFrameInfo().getMaxAlign());
  I.build(MBB, Before, opcodeNamed(I.TM, "ANDXri"))
      .addDef(I.BasePointer)
      .addReg(I.BasePointer)
      .addImm(1 << 12 | Ones << 6 | (Ones - 1));
}

void compat::restoreBasePointer(MachineFunction &MF, const aarch64::ISA &I) {
  const MachineFrameInfo &MFI = MF.getFrameInfo();
  if (!inLLVM(21, 22) || !MFI.hasVarSizedObjects() || !hasBasePointer(MF, I))
    return;
  auto Destroys = [&](const MachineOperand &MO) {
    return MO.isRegMask() && MO.clobbersPhysReg(I.BasePointer);
  };
  bool Passed = MF.getRegInfo().isLiveIn(I.BasePointer);
  SmallVector<MachineInstr *> Calls;
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB)
      if (MI.isCall() && any_of(MI.operands(), Destroys)) {
        Passed |= MI.hasRegisterImplicitUseOperand(I.BasePointer);
        if (!MI.isReturn())
          Calls.push_back(&MI);
      }
  if (!Passed && Calls.empty())
    return;
  if (Passed || hasScalableObjects(MFI))
    return refuse(MF.getFunction(),
                  "needs x19 to address a frame of variable size, and uses a "
                  "calling convention that takes x19; move the allocation to "
                  "another function");

  int64_t Distance = MFI.getStackSize() - distanceToCFA(MF, I);
  for (MachineInstr *Call : Calls)
    computeBasePointer(*Call->getParent(),
                       std::next(MachineBasicBlock::iterator(Call)), Distance,
                       I);
  for (MachineBasicBlock &MBB : MF)
    if (MBB.isEHPad())
      computeBasePointer(MBB, MBB.SkipPHIsAndLabels(MBB.begin()), Distance, I);
  remark(MF.getFunction(), "BasePointer",
         "x19 is computed again after calls that destroy it");
}
