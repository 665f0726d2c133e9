// ghccc is the one convention on ARM that disturbs the chain. It passes
// arguments in all of r4 to r11, preserves nothing, and gets no prologue. Here
// the argument that would travel in the frame register takes r3, which the
// convention does not use and which survives veneers and lazy binding.
#include "ARM/Passes.h"
#include "Diagnostics.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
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

void arm::freeFrameRegister(const Frame &F) {
  const Function &IR = F.MF.getFunction();
  bool Changed = IR.getCallingConv() == CallingConv::GHC;
  if (Changed)
    renameParameters(F);
  for (MachineBasicBlock &MBB : F.MF)
    for (MachineInstr &MI : MBB)
      if (MI.isCall()) {
        Changed |= renameArguments(F, MI);
        Changed |= preserveAcross(MI, F.StockFP);
      }
  if (Changed)
    remark(IR, "Convention",
           "ghccc preserves " + Twine(F.Record.register_name) +
               ", and passes in r3 what it would pass there");
}

void arm::noteCalleePops(const Frame &F) {
  for (MachineBasicBlock &MBB : F.MF)
    for (MachineInstr &MI : make_early_inc_range(MBB)) {
      // -pg pushes lr for __gnu_mcount_nc to pop.
      if (MI.getOpcode() == F.I.BL_PUSHLR || MI.getOpcode() == F.I.tBL_PUSHLR)
        Emitter::after(F, MI).notePopped(4);
      else if (int Bytes = poppedByCallee(MI))
        Emitter::before(F, MI).notePopped(Bytes);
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
    markModified(F.MF, F.I.LR);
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
