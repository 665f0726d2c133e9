#include "X86/Opt/Needs.h"

using namespace llvm;
using namespace fpchain::x86;

namespace {
enum class StackUse {
  None,
  Access, ///< loads or stores at an offset from rbp
  Escape  ///< anything after it may reach the frame by another way
};
} // namespace

static StackUse stackUseOf(const MachineInstr &MI, const Machine &X86) {
  // Assembly may push or call without saying so.
  if (MI.isInlineAsm())
    return StackUse::Escape;
  StackUse Use = StackUse::None;
  for (const MachineOperand &MO : MI.operands()) {
    GprSet Reg = MO.isReg() ? X86.setOf(MO.getReg()) : 0;
    // What is stored through rsp is an argument for a later call.
    if (Reg == X86.setOf(X86.SP) && !(MI.isCall() && MO.isImplicit()))
      return StackUse::Escape;
    if (Reg != X86.setOf(X86.FP))
      continue;
    if (!MI.mayLoadOrStore())
      return StackUse::Escape;
    Use = StackUse::Access;
  }
  return Use;
}

Blocks fpchain::x86::needAllocation(const MachineFunction &MF,
                                    const Flow &Graph, const Machine &X86) {
  Blocks Calls, UseLocals, Escapes, UseMemory;
  for (const MachineBasicBlock &MBB : MF) {
    for (const MachineInstr &MI : MBB) {
      // A return or tail call runs after the epilogue, and reads no local: see
      // TailCallTargets.h.
      if (MI.isDebugInstr() || MI.isReturn())
        continue;
      if (MI.isCall())
        Calls.insert(MBB);
      if (MI.isCall() || MI.mayLoadOrStore() || MI.hasUnmodeledSideEffects())
        UseMemory.insert(MBB);
      StackUse Use = stackUseOf(MI, X86);
      if (Use != StackUse::None)
        UseLocals.insert(MBB);
      if (Use == StackUse::Escape)
        Escapes.insert(MBB);
    }
    if (Calls.contains(MF.front()) || UseLocals.contains(MF.front()))
      return Graph.everything();
  }
  UseMemory.intersect(Graph.reachableFrom(Escapes));
  UseLocals.insert(UseMemory);
  Calls.insert(Graph.between(UseLocals));
  return Calls;
}

GprSet fpchain::x86::liveInto(const MachineBasicBlock &MBB,
                              const Machine &X86) {
  GprSet Live = 0;
  for (const auto &LiveIn : MBB.liveins())
    Live |= X86.setOf(LiveIn.PhysReg);
  return Live;
}

GprSet fpchain::x86::registersBusyIn(const MachineBasicBlock &MBB,
                                     const Machine &X86) {
  GprSet Busy = liveInto(MBB, X86);
  for (const MachineInstr &MI : MBB) {
    if (MI.isDebugInstr() || MI.isReturn())
      continue;
    for (const MachineOperand &MO : MI.operands()) {
      if (MO.isReg())
        Busy |= X86.setOf(MO.getReg());
      else if (MO.isRegMask())
        for (MCRegister Reg : X86.CalleeSaved)
          Busy |= MO.clobbersPhysReg(Reg) ? X86.setOf(Reg) : 0;
    }
  }
  return Busy;
}
