#include "Opt/Needs.h"

using namespace llvm;
using namespace fpchain::opt;

namespace {
enum class StackUse {
  None,
  Access, ///< loads or stores at an offset from the frame register
  Escape  ///< anything after it may reach the frame by another way
};
} // namespace

static StackUse stackUseOf(const MachineInstr &MI, const Registers &Regs) {
  // Assembly may push or call without saying so.
  if (MI.isInlineAsm())
    return StackUse::Escape;
  StackUse Use = StackUse::None;
  for (const MachineOperand &MO : MI.operands()) {
    RegisterSet Reg = MO.isReg() ? Regs.setOf(MO.getReg()) : 0;
    // What is stored through sp is an argument for a later call.
    if (Reg == Regs.StackPointer && !(MI.isCall() && MO.isImplicit()))
      return StackUse::Escape;
    if (Reg != Regs.FramePointer)
      continue;
    if (!MI.mayLoadOrStore())
      return StackUse::Escape;
    Use = StackUse::Access;
  }
  return Use;
}

static bool names(const MachineInstr &MI, RegisterSet Set,
                  const Registers &Regs) {
  return Set && any_of(MI.operands(), [&](const MachineOperand &MO) {
           return MO.isReg() && (Regs.setOf(MO.getReg()) & Set);
         });
}

Blocks fpchain::opt::needAllocation(const MachineFunction &MF,
                                    const Flow &Graph, const Registers &Regs) {
  Blocks Calls, UseLocals, Escapes, UseMemory;
  for (const MachineBasicBlock &MBB : MF) {
    // Once it is in the record, the link register is a general one.
    if (Regs.LinkRegister && (liveInto(MBB, Regs) & Regs.LinkRegister))
      Calls.insert(MBB);
    for (const MachineInstr &MI : MBB) {
      // A return or tail call runs after the epilogue, and must read no local.
      if (MI.isDebugInstr() || MI.isReturn())
        continue;
      if (MI.isCall() || names(MI, Regs.LinkRegister, Regs))
        Calls.insert(MBB);
      if (MI.isCall() || MI.mayLoadOrStore() || MI.hasUnmodeledSideEffects())
        UseMemory.insert(MBB);
      StackUse Use = stackUseOf(MI, Regs);
      if (Use != StackUse::None)
        UseLocals.insert(MBB);
      if (Use == StackUse::Escape)
        Escapes.insert(MBB);
    }
    if (Calls.contains(MF.front()) || UseLocals.contains(MF.front()))
      return Graph.everything();
  }
  // A loop may run until a signal handler or another thread ends it, and those
  // can use an escaped local though the loop itself touches no memory.
  if (!Escapes.empty())
    UseMemory.insert(Graph.inCycles());
  UseMemory.intersect(Graph.reachableFrom(Escapes));
  UseLocals.insert(UseMemory);
  Calls.insert(Graph.between(UseLocals));
  return Calls;
}

RegisterSet fpchain::opt::liveInto(const MachineBasicBlock &MBB,
                                   const Registers &Regs) {
  RegisterSet Live = 0;
  for (const auto &LiveIn : MBB.liveins())
    Live |= Regs.setOf(LiveIn.PhysReg);
  return Live;
}

RegisterSet fpchain::opt::registersBusyIn(const MachineBasicBlock &MBB,
                                          const Registers &Regs) {
  RegisterSet Busy = liveInto(MBB, Regs);
  for (const MachineInstr &MI : MBB) {
    if (MI.isDebugInstr() || MI.isReturn())
      continue;
    for (const MachineOperand &MO : MI.operands()) {
      if (MO.isReg())
        Busy |= Regs.setOf(MO.getReg());
      else if (MO.isRegMask())
        for (MCRegister Reg : Regs.CalleeSaved)
          Busy |= MO.clobbersPhysReg(Reg) ? Regs.setOf(Reg) : 0;
    }
  }
  return Busy;
}
