// What LLVM's frames and their unwind tables need to hold at every instruction.
#include "AArch64/AArch64.h"
#include "Names.h"
#include "Policy.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/MC/MCDwarf.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::aarch64;

/// A TLS descriptor, a sanitizer's check and some SME support routines are
/// calls and write x30, but LLVM would still take the function for a leaf.
void aarch64::countHiddenCalls(MachineFunction &MF, const ISA &I) {
  if (MF.getFrameInfo().hasCalls())
    return;
  for (const MachineBasicBlock &MBB : MF)
    for (const MachineInstr &MI : MBB)
      if (MI.getDesc().hasImplicitDefOfPhysReg(I.LR) && !MI.isReturn())
        return MF.getFrameInfo().setHasCalls(true);
}

/// After a loop that probes a scalable area, LLVM's directives for a frame with
/// no record are invalid. Those that go by x29 are right.
void aarch64::linkBeforeScalableProbes(MachineFunction &MF) {
  Function &F = MF.getFunction();
  if (!F.hasFnAttribute("probe-stack"))
    return;
  // A function that takes or returns such a vector saves others.
  bool Saves = F.getCallingConv() == CallingConv::AArch64_SVE_VectorCall ||
               any_of(F.getFunctionType()->subtypes(),
                      [](const Type *T) { return T->isScalableTy(); });
  if (Saves || hasScalableObjects(MF))
    strengthen(F, Frames::All, "it probes the stack for scalable vectors");
}

bool aarch64::hasScalableObjects(const MachineFunction &MF) {
  const MachineFrameInfo &MFI = MF.getFrameInfo();
  return any_of(seq(MFI.getObjectIndexEnd()),
                [&](int Index) { return MFI.hasScalableStackID(Index); });
}

/// preserve_all can save more than the 512 bytes that a pair of general
/// registers reaches, and a record brings it 16 nearer. LLVM would let the
/// offset wrap around. Vector pairs reach twice as far, so they go on top.
void aarch64::saveVectorsHighest(MachineFunction &MF) {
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

/// A lone save could be paired with a later spill to the slot beside it, and so
/// come after the directive that describes it.
void aarch64::keepSavesInPlace(MachineFunction &MF) {
  constexpr auto SuppressPair = MachineMemOperand::MOTargetFlag1;
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB)
      if (MI.getFlag(MachineInstr::FrameSetup) && MI.mayStore() &&
          MI.hasOneMemOperand())
        MI.memoperands().front()->setFlags(SuppressPair);
}

std::optional<int64_t> aarch64::distanceToCFA(const MachineFunction &MF,
                                              const ISA &I) {
  unsigned FP = MF.getSubtarget().getRegisterInfo()->getDwarfRegNum(I.FP, true);
  for (const MCCFIInstruction &Directive : MF.getFrameInstructions())
    if (Directive.getOperation() == MCCFIInstruction::OpDefCfa &&
        Directive.getRegister() == FP)
      return Directive.getOffset();
  return std::nullopt;
}

/// LLVM says that registers are restored only at the end of the epilogue, which
/// may be some instructions after their slots were popped. There is no red
/// zone, so by then a signal frame lies where the table says to look.
void aarch64::describeReloadsInTime(MachineFunction &MF, const ISA &I) {
  const TargetRegisterInfo &TRI = *MF.getSubtarget().getRegisterInfo();
  for (MachineBasicBlock &MBB : MF) {
    if (!MBB.isReturnBlock() && MF.getFrameInfo().getSavePoints().empty())
      continue;
    for (MachineInstr &MI : make_early_inc_range(MBB)) {
      if (!MI.isCFIInstruction())
        continue;
      const MCCFIInstruction &Directive =
          MF.getFrameInstructions()[MI.getOperand(0).getCFIIndex()];
      if (Directive.getOperation() != MCCFIInstruction::OpRestore)
        continue;
      std::optional<MCRegister> Reg =
          TRI.getLLVMRegNum(Directive.getRegister(), /*isEH=*/true);
      // Find the first pop that is not before the reload.
      MachineInstr *Pop = nullptr;
      bool Late = false, Passed = false;
      for (MachineInstr &Earlier :
           make_range(MachineBasicBlock::reverse_iterator(MI), MBB.rend())) {
        if (Earlier.isMetaInstruction())
          continue;
        if (Earlier.definesRegister(I.SP, nullptr)) {
          Pop = &Earlier;
          Late = Passed;
        }
        Passed = true;
        if (!Reg || !Earlier.mayLoad() || !Earlier.modifiesRegister(*Reg, &TRI))
          continue;
        if (Late)
          MBB.splice(std::next(MachineBasicBlock::iterator(Pop)), &MBB, MI);
        break;
      }
    }
  }
}
