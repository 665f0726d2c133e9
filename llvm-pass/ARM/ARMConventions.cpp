// Calling conventions that disturb the frame.
//
// ghccc is the one convention on ARM that disturbs the chain. It passes
// arguments in all of r4 to r11, preserves nothing, and gets no prologue. Here
// the argument that would travel in the frame register takes r3, which the
// convention does not use and which survives veneers and lazy binding.
#include "ARM/ARMPasses.h"
#include "Diagnostics.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/Function.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::arm;

/// Where the argument that LLVM passes in \p Reg goes until frame layout.
static MCRegister substituteFor(const Frame &F, MCRegister Reg) {
  if (Reg == F.FP)
    return F.I.R[3];
  return Reg == F.StockFP ? F.FP : Reg;
}

static void renameParameters(const Frame &F) {
  MachineRegisterInfo &MRI = F.MF.getRegInfo();
  MachineBasicBlock &Entry = F.MF.front();
  for (MachineInstr &MI : Entry)
    if (MI.isDebugValue())
      for (MachineOperand &MO : MI.debug_operands())
        if (MO.isReg() && MO.getReg().isPhysical())
          MO.setReg(substituteFor(F, MO.getReg().asMCReg()));
  for (const auto &[From, Value] : MRI.liveins())
    Entry.removeLiveIn(From);
  for (const auto &[From, Value] : MRI.liveins()) {
    MCRegister To = substituteFor(F, From);
    if (MachineInstr *Copy = Value ? MRI.getVRegDef(Value) : nullptr)
      Copy->getOperand(1).setReg(To);
    Entry.addLiveIn(To);
    // There is no other way to take a register off this list.
    const_cast<MCRegister &>(From) = To;
  }
}

/// An argument's copy is glued to its call, so it is the nearest definition.
static bool renameArguments(const Frame &F, MachineInstr &Call) {
  SmallVector<MachineOperand *, 4> Operands;
  for (MachineOperand &Use : Call.implicit_operands()) {
    if (!Use.isReg() || !Use.isUse() ||
        (Use.getReg() != F.FP && Use.getReg() != F.StockFP))
      continue;
    Operands.push_back(&Use);
    for (MachineInstr *MI = Call.getPrevNode(); MI; MI = MI->getPrevNode())
      if (MachineOperand *Def = MI->findRegisterDefOperand(Use.getReg(), {})) {
        Operands.push_back(Def);
        break;
      }
  }
  for (MachineOperand *MO : Operands)
    MO->setReg(substituteFor(F, MO->getReg().asMCReg()));
  return !Operands.empty();
}

static bool preserveAcross(const Frame &F, MachineInstr &Call) {
  for (MachineOperand &MO : Call.operands())
    if (MO.isRegMask() && MO.clobbersPhysReg(F.StockFP)) {
      uint32_t *Mask = F.MF.allocateRegMask();
      std::copy_n(MO.getRegMask(),
                  MachineOperand::getRegMaskSize(F.TRI.getNumRegs()), Mask);
      Mask[F.StockFP.id() / 32] |= 1U << F.StockFP.id() % 32;
      MO.setRegMask(Mask);
      return true;
    }
  return false;
}

void arm::freeFrameRegister(const Frame &F) {
  const Function &IR = F.MF.getFunction();
  bool Changed = IR.getCallingConv() == CallingConv::GHC;
  if (Changed)
    renameParameters(F);
  for (MachineBasicBlock &MBB : F.MF)
    for (MachineInstr &MI : MBB)
      if (MI.isCall()) {
        Changed |= renameArguments(F, MI);
        Changed |= preserveAcross(F, MI);
      }
  if (Changed)
    remark(IR, "Convention",
           "ghccc preserves " + Twine(F.Record.register_name) +
               ", and passes in r3 what it would pass there");
}

/// Negative where the caller pops the arguments.
static int poppedByCallee(const MachineInstr &FrameDestroy) {
  return static_cast<int>(FrameDestroy.getOperand(1).getImm());
}

/// A callee with guaranteed tail calls owns and pops its stack arguments
/// rounded up to the stack's alignment. LLVM 22's caller sets aside the bare
/// size and expects a multiple of 16 to go, so its epilogue would pop the wrong
/// words.
void arm::mendCalleePops(const Frame &F) {
  Align StackAlign = F.MF.getDataLayout().getStackAlignment().valueOrOne();
  MachineFrameInfo &MFI = F.MF.getFrameInfo();
  bool Mended = false;
  MachineInstr *Setup = nullptr;
  for (MachineBasicBlock &MBB : F.MF)
    for (MachineInstr &MI : MBB) {
      if (F.TII.isFrameSetup(MI))
        Setup = &MI;
      if (MI.getOpcode() != F.TII.getCallFrameDestroyOpcode() ||
          poppedByCallee(MI) <= 0)
        continue;
      int64_t Bytes = alignTo(MI.getOperand(0).getImm(), StackAlign);
      Mended |= Bytes != poppedByCallee(MI);
      Setup->getOperand(0).setImm(Bytes);
      MI.getOperand(0).setImm(Bytes);
      MI.getOperand(1).setImm(Bytes);
      // This decides whether the register allocator sets a base pointer aside.
      MFI.setMaxCallFrameSize(
          std::max<uint64_t>(MFI.getMaxCallFrameSize(), Bytes));
    }
  if (Mended)
    remark(F.MF.getFunction(), "CalleePop",
           "corrected the number of bytes that it expects a callee to pop");
}

void arm::noteCalleePops(const Frame &F) {
  for (MachineBasicBlock &MBB : F.MF) {
    MachineInstr *Call = nullptr;
    for (MachineInstr &MI : make_early_inc_range(MBB)) {
      if (MI.isCall() && !MI.isReturn())
        Call = &MI;
      // -pg pushes lr for __gnu_mcount_nc to pop.
      if (MI.getOpcode() == F.I.BL_PUSHLR || MI.getOpcode() == F.I.tBL_PUSHLR)
        Emitter::after(F, MI).note({Note::CalleePopped, 4});
      if (MI.getOpcode() != F.TII.getCallFrameDestroyOpcode() ||
          poppedByCallee(MI) <= 0 || !Call)
        continue;
      // The allocator may have put spills here, which assume the old sp.
      MBB.insertAfter(Call, MI.removeFromParent());
      Emitter::after(F, *Call).note({Note::CalleePopped, poppedByCallee(MI)});
    }
  }
}

/// A Thumb-2 prologue aligns the stack in r4, where ghccc has an argument.
static bool realignsInR4(const Frame &F) {
  return F.Set == InstructionSet::Thumb2 && F.TRI.hasStackRealignment(F.MF);
}

/// So that r4 counts as live until realignInIP has made it so again.
static void reserveR4(const Frame &F) {
  MachineRegisterInfo &MRI = F.MF.getRegInfo();
  MRI.reserveReg(F.I.R[4], &F.TRI);
  for (MCRegister Reg : F.TRI.superregs_inclusive(F.I.R[4]))
    for (MachineOperand &MO : MRI.reg_operands(Reg))
      MO.setIsRenamable(false);
}

void arm::disguiseGHCFunction(const Frame &F) {
  MachineFunction &MF = F.MF;
  // Shrink-wrapping saw no register to save, and so no need for a frame.
  undoShrinkWrapping(MF);
  MF.getFunction().setCallingConv(CallingConv::C);
  MF.getRegInfo().setCalleeSavedRegs(
      {static_cast<MCPhysReg>(F.I.LR), static_cast<MCPhysReg>(F.StockFP)});
  // Frame lowering expects a push in any frame.
  if (MF.getFrameInfo().hasStackObjects())
    F.markModified(F.I.LR);
  if (realignsInR4(F))
    reserveR4(F);
}

static void realignInIP(const Frame &F) {
  const ISA &I = F.I;
  MachineBasicBlock &Entry = F.MF.front();
  auto First = find_if(Entry, [&](const MachineInstr &MI) {
    return MI.definesRegister(I.R[4], nullptr);
  });
  for (MachineInstr &MI : make_range(First, Entry.end())) {
    for (MachineOperand &MO : MI.operands())
      if (MO.isReg() && MO.getReg() == I.R[4])
        MO.setReg(I.IP);
    if (MI.definesRegister(I.SP, nullptr))
      break;
  }
}

void arm::revealGHCFunction(const Frame &F) {
  F.MF.getFunction().setCallingConv(CallingConv::GHC);
  if (realignsInR4(F))
    realignInIP(F);
}
