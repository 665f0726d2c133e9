// Recognizes the frame that LLVM has just laid out. Its prologue and epilogues
// may only sign, move sp and x29 by constants, and save or restore general
// registers. Anything else is refused: probes, realignment, vector registers, a
// shadow stack and tagged memory.
#include "AArch64/Opt/Frame.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/IR/Function.h"

using namespace llvm;
using namespace fpchain::aarch64;

static bool isPlainStep(const MachineInstr &MI, const Machine &A64) {
  unsigned Opcode = MI.getOpcode();
  if (MI.isCFIInstruction() || Opcode == A64.Sign || Opcode == A64.Authenticate)
    return true;
  if (A64.addendOf(MI))
    return is_contained({A64.SP, A64.FP}, MI.getOperand(0).getReg().asMCReg());
  return is_contained({A64.Load, A64.Store, A64.LoadPair, A64.StorePair,
                       A64.Pop, A64.Push, A64.PopPair, A64.PushPair},
                      Opcode) &&
         MI.getOperand(MI.getNumExplicitOperands() - 2).getReg() == A64.SP &&
         !MI.readsRegister(A64.XZR, /*TRI=*/nullptr);
}

/// Takes the instructions with \p Flag from the start of \p Range.
template <typename Instructions>
static bool match(Instructions Range, MachineInstr::MIFlag Flag,
                  const Machine &A64,
                  SmallPtrSetImpl<MachineInstr *> &Matched) {
  bool HasRecord = false;
  for (MachineInstr &MI : Range) {
    if (MI.isDebugInstr())
      continue;
    if (!MI.getFlag(Flag) || !isPlainStep(MI, A64))
      break;
    HasRecord |= MI.definesRegister(A64.FP, /*TRI=*/nullptr);
    Matched.insert(&MI);
  }
  return HasRecord;
}

static bool suitsBody(const MachineInstr &MI, const Machine &A64) {
  if (MI.isCFIInstruction() || MI.getFlag(MachineInstr::FrameSetup) ||
      MI.getFlag(MachineInstr::FrameDestroy))
    return false;
  return none_of(MI.operands(), [&](const MachineOperand &MO) {
    if (MO.isRegMask())
      return MO.clobbersPhysReg(A64.FP);
    fpchain::opt::RegisterSet Set = MO.isReg() ? A64.setOf(MO.getReg()) : 0;
    // A tuple, as of casp, cannot be renamed or saved as one register.
    return Set && (!has_single_bit(Set) ||
                   (MO.isDef() && (Set == A64.FramePointer ||
                                   (Set == A64.StackPointer && !MI.isCall()))));
  });
}

bool Frame::readSlots() {
  const MachineFrameInfo &MFI = MF.getFrameInfo();
  const MachineRegisterInfo &MRI = MF.getRegInfo();
  LinkBytes = 0;
  for (const CalleeSavedInfo &Info : MFI.getCalleeSavedInfo()) {
    MCRegister Reg = Info.getReg();
    int64_t Offset = MFI.getObjectOffset(Info.getFrameIdx());
    if (Reg == A64.FP)
      LinkBytes = -Offset;
    if (Reg == A64.FP || Reg == A64.LR)
      continue;
    // Swift's parameter attributes put arguments in these registers.
    if (!is_contained(A64.CalleeSaved, Reg) || MRI.isReserved(Reg) ||
        MRI.isLiveIn(Reg) || MRI.isLiveIn(A64.lowHalfOf(Reg)))
      return false;
    Saved.push_back(Reg);
    Slots.push_back(Offset);
  }
  for (int64_t &Slot : Slots)
    Slot += LinkBytes;
  sort(Slots, std::greater());
  LocalBytes = int64_t(MFI.getStackSize()) - LinkBytes;
  return LinkBytes > 0 && isShiftedUInt<4, 4>(LinkBytes) &&
         isUInt<24>(LocalBytes) &&
         (Slots.empty() || Slots.back() >= 2 * SlotBytes);
}

bool Frame::isRecordAlone() const {
  return MF.getFrameInfo().getStackSize() == 2 * uint64_t{SlotBytes};
}

bool Frame::remove() {
  SmallPtrSet<MachineInstr *, 32> Matched;
  if (!readSlots() ||
      !match(MF.front().instrs(), MachineInstr::FrameSetup, A64, Matched))
    return false;
  for (MachineBasicBlock &MBB : MF) {
    if (MBB.isReturnBlock() &&
        (!MBB.succ_empty() || !match(drop_begin(reverse(MBB)),
                                     MachineInstr::FrameDestroy, A64, Matched)))
      return false;
    for (MachineInstr &MI : MBB)
      if (!Matched.contains(&MI) && !suitsBody(MI, A64))
        return false;
  }

  for (MachineInstr *MI : Matched) {
    IsSigned |= MI->getOpcode() == A64.Sign;
    MI->eraseFromParent();
  }
  // Or LLVM may move the allocation past a store to a local.
  if (LocalBytes)
    MF.getFunction().addFnAttr(Attribute::NoRedZone);
  // The slots are no locals, and are dealt out anew.
  MachineFrameInfo &MFI = MF.getFrameInfo();
  for (CalleeSavedInfo &Info : MFI.getCalleeSavedInfo()) {
    int Old = Info.getFrameIdx();
    Info.setFrameIdx(
        MFI.CreateFixedSpillStackObject(SlotBytes, MFI.getObjectOffset(Old)));
    MFI.RemoveStackObject(Old);
    MF.front().removeLiveIn(Info.getReg());
  }
  return true;
}
