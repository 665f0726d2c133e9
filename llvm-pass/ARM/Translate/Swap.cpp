// Outside Apple's systems nothing makes LLVM link ARM-state code through r7.
// But that state treats all callee-saved registers alike, so the function is
// compiled with r11 standing for r7 and r7 for r11, and then renamed.
//
// The exception is the pair r6:r7, as r6:r11 is no pair. The instructions that
// need one are kept from taking it.
#include "ARM/Passes.h"
#include "Diagnostics.h"
#include "Names.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::arm;

static MCRegister swapped(const Frame &F, MCRegister Reg) {
  if (Reg == F.FP)
    return F.StockFP;
  return Reg == F.StockFP ? F.FP : Reg;
}

static void swapOperand(const Frame &F, MachineOperand &MO) {
  if (!MO.isReg() || (MO.getReg() != F.FP && MO.getReg() != F.StockFP))
    return;
  MO.setReg(swapped(F, MO.getReg().asMCReg()));
  if (MO.isUse() && !MO.isDebug())
    MO.setIsKill(false);
}

/// Only a ghccc call preserves one of the two and not the other.
static void swapMask(const Frame &F, MachineOperand &MO) {
  if (MO.clobbersPhysReg(F.FP) == MO.clobbersPhysReg(F.StockFP))
    return;
  uint32_t *Mask = F.MF.allocateRegMask();
  std::copy_n(MO.getRegMask(),
              MachineOperand::getRegMaskSize(F.TRI.getNumRegs()), Mask);
  for (MCRegister Reg : {F.FP, F.StockFP})
    Mask[Reg.id() / 32] ^= 1U << Reg.id() % 32;
  MO.setRegMask(Mask);
}

void arm::swapBeforeAllocation(const Frame &F) {
  const MachineRegisterInfo &MRI = F.MF.getRegInfo();
  const TargetRegisterClass *Pairs = registerClassNamed(F.TRI, "GPRPair");
  auto IsPair = [&](const MachineOperand &MO) {
    return MO.isReg() && MO.getReg().isVirtual() && !MO.getSubReg() &&
           Pairs->hasSubClassEq(MRI.getRegClass(MO.getReg()));
  };
  for (MachineBasicBlock &MBB : F.MF)
    for (MachineInstr &MI : MBB) {
      if (MI.isInlineAsm())
        for (MachineOperand &MO : MI.operands())
          swapOperand(F, MO);
      if (!MI.isTransient() && any_of(MI.operands(), IsPair))
        MachineInstrBuilder(F.MF, MI).addReg(F.FP, RegState::ImplicitDefine |
                                                       RegState::EarlyClobber |
                                                       RegState::Dead);
    }
}

/// Spills of a pair, which may land in r6:r7 between the instructions that need
/// it, become two accesses.
static void splitSpill(const Frame &F, MachineInstr &MI) {
  constexpr int SignBit = 256;
  Register Base = MI.getOperand(2).getReg();
  int Field = MI.getOperand(4).getImm();
  int Offset = Field % SignBit * (Field & SignBit ? -1 : 1);
  Emitter Out = Emitter::before(F, MI);
  // The base may be one of the results, and must then be loaded last.
  int First = MI.getOperand(0).getReg() == Base;
  for (int Half : {First, 1 - First}) {
    Register Reg = MI.getOperand(Half).getReg();
    if (MI.mayLoad())
      Out.load(Reg, Base, Offset + 4 * Half);
    else
      Out.store(Reg, Base, Offset + 4 * Half);
  }
  MI.eraseFromParent();
}

void arm::swapAfterLayout(const Frame &F) {
  MachineRegisterInfo &MRI = F.MF.getRegInfo();
  MCRegister Pair = *find_if(F.TRI.superregs(F.FP), [&](MCRegister Super) {
    return F.TRI.isSubRegister(Super, F.I.R[6]);
  });
  unsigned LDRD = F.I.named("LDRD"), STRD = F.I.named("STRD");
  for (MachineBasicBlock &MBB : F.MF)
    for (MachineInstr &MI : make_early_inc_range(MBB)) {
      if (MI.isCopy() && (MI.getOperand(0).getReg() == Pair ||
                          MI.getOperand(1).getReg() == Pair))
        F.TII.lowerCopy(&MI, &F.TRI);
      else if ((MI.getOpcode() == LDRD || MI.getOpcode() == STRD) &&
               MI.getOperand(1).getReg() == F.FP && !MI.getOperand(3).getReg())
        splitSpill(F, MI);
    }

  // Liveness is not tracked for reserved registers, and now both are.
  MRI.reserveReg(F.FP, &F.TRI);
  for (MachineBasicBlock &MBB : F.MF)
    for (MachineInstr &MI : MBB) {
      bool Unpaired = (MI.getOpcode() == LDRD || MI.getOpcode() == STRD) &&
                      MI.getOperand(1).getReg() == F.FP;
      for (MachineOperand &MO : MI.operands()) {
        if (MO.isRegMask()) {
          swapMask(F, MO);
        } else if (MO.isReg() && MO.getReg() == Pair) {
          Unpaired |= !MO.isImplicit() && !MI.isMetaInstruction();
          MO.setReg(MO.isDebug() ? MCRegister() : F.I.R[6]);
        } else {
          swapOperand(F, MO);
        }
      }
      if (Unpaired)
        refuse(MI, "needs the register pair r6:r7, but r7 holds the frame "
                   "chain; compile it as Thumb or with another --arm-record");
    }
  for (CalleeSavedInfo &Info : F.MF.getFrameInfo().getCalleeSavedInfo())
    Info.setReg(swapped(F, Info.getReg()));
}
