#include "Opt/Check/Trace.h"
#include "Diagnostics.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCDwarf.h"
#include "llvm/Support/Debug.h"
#include "llvm/Target/TargetMachine.h"

#define DEBUG_TYPE "fpchain-final-check"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::check;

unsigned Trace::numberOf(MCRegister Reg) const {
  return MF.getSubtarget().getRegisterInfo()->getDwarfRegNum(Reg, true);
}

std::string Trace::nameOf(MCRegister Reg) const {
  return StringRef(MF.getSubtarget().getRegisterInfo()->getName(Reg)).lower();
}

bool Trace::fail(const MachineInstr &MI, const Twine &What) {
  Culprit = &MI;
  Problem = What.str();
  return false;
}

static const MCCFIInstruction &directiveOf(const MachineInstr &MI) {
  return MI.getMF()->getFrameInstructions()[MI.getOperand(0).getCFIIndex()];
}

void Trace::readTable() {
  for (const MCCFIInstruction &Directive :
       MF.getTarget().getMCAsmInfo()->getInitialFrameState())
    Initial.apply(Directive, Initial);
  UnwindRow Row = Initial;
  for (const MachineBasicBlock &MBB : MF) {
    if (MBB.isBeginSection())
      Row = Initial;
    Rows[MBB.getNumber()] = Row;
    for (const MachineInstr &MI : MBB.instrs())
      if (MI.isCFIInstruction() && !Row.apply(directiveOf(MI), Initial))
        fail(MI, "the unwind table has a rule that cannot be checked");
  }
}

bool Trace::checkRow(const UnwindRow &Row, const State &S,
                     const MachineInstr &MI) {
  std::optional<int64_t> Base;
  if (Row.Base == Numbers.front())
    Base = S.FP;
  else if (Row.Base == SPNumber && S.SPIsExact)
    Base = S.SP;
  if (Base != -Row.Offset)
    return fail(MI, "the unwind table has the wrong frame address");
  if (Row.Signed != S.Signed ||
      (!is_contained(Numbers, ReturnNumber) &&
       Row.slotOf(ReturnNumber) != Initial.slotOf(ReturnNumber)))
    return fail(MI, "the unwind table has the wrong return address");

  for (auto [Reg, Number, V] :
       zip_equal(Machine.preserved(), Numbers, S.Values)) {
    std::optional<int64_t> Slot = Row.slotOf(Number);
    if (Slot ? Slot == V.Slot : V.InRegister)
      continue;
    if (V.InRegister || V.Slot)
      return fail(MI, "the unwind table looks for the caller's " + nameOf(Reg) +
                          " in the wrong place");
    return fail(MI, "the caller's " + nameOf(Reg) + " is lost");
  }
  return true;
}

bool Trace::checkExit(const State &S, const MachineInstr &MI) {
  if (!S.SPIsExact || S.SP != Model.EntryOffset)
    return fail(MI, "the stack pointer is not restored");
  if (S.Signed != false)
    return fail(MI, "the return address is still signed");
  for (auto [Reg, V] : zip_equal(Machine.preserved(), S.Values))
    if (!V.InRegister)
      return fail(MI, "the caller's " + nameOf(Reg) + " is not restored");
  return true;
}

bool Trace::isInCycle(const MachineBasicBlock &MBB) {
  if (Cyclic.empty()) {
    Cyclic.resize(MF.getNumBlockIDs());
    for (auto Component = scc_begin(&MF); !Component.isAtEnd(); ++Component)
      for (const MachineBasicBlock *Member : *Component)
        Cyclic[Member->getNumber()] = Component.hasCycle();
  }
  return Cyclic[MBB.getNumber()];
}

void Trace::flowInto(const MachineBasicBlock &MBB, const State &S) {
  std::optional<State> &Entry = Entries[MBB.getNumber()];
  if (!Entry)
    Entry = S;
  else if (!Entry->meet(S))
    return;
  Pending.set(MBB.getNumber());
}

/// A landing pad is entered from the call between the block's last two labels.
static const MachineInstr *invokeIn(const MachineBasicBlock &MBB) {
  if (!MBB.hasEHPadSuccessor())
    return nullptr;
  bool InRange = false;
  for (const MachineInstr &MI : reverse(MBB.instrs())) {
    InRange |= MI.isEHLabel();
    if (InRange && !MI.isBundle() && (MI.isCall() || MI.isInlineAsm()))
      return &MI;
  }
  return nullptr;
}

void Trace::follow(const MachineBasicBlock &MBB) {
  State S = *onEntryTo(MBB);
  UnwindRow Row = Rows[MBB.getNumber()];
  const MachineInstr *Invoke = invokeIn(MBB);
  LLVM_DEBUG(dbgs() << printMBBReference(MBB) << ": sp at " << S.SP
                    << (S.FP ? ", linked\n" : "\n"));
  bool Changed = true; // since the row was last held against the state
  for (const MachineInstr &MI : MBB.instrs()) {
    if (MI.isCFIInstruction()) {
      Row.apply(directiveOf(MI), Initial);
      Changed = true;
    }
    if (MI.isMetaInstruction() || MI.isBundle())
      continue;
    if (std::exchange(Changed, false) && !checkRow(Row, S, MI))
      return;
    if (const char *What = Machine.run(S, MI, Changed)) {
      fail(MI, What);
      return;
    }
    // An unwinder that comes out of the callee reads the row of the call.
    if (MI.isReturn() ? !checkExit(S, MI)
                      : MI.isCall() && !checkRow(Row, S, MI))
      return;
    // Only a barrier against speculation can follow, and it never runs.
    if (MI.isReturn() && MI.isBarrier())
      return;
    Changed &= !MI.isCall();
    if (&MI != Invoke)
      continue;
    State Caught = S;
    Caught.SP += Row.ArgumentBytes;
    for (const MachineBasicBlock *Pad : MBB.successors())
      if (Pad->isEHPad())
        flowInto(*Pad, Caught);
  }
  if (S.AddressTaken && S.Locals == State::Lost && !MBB.empty() &&
      !MBB.succ_empty() && isInCycle(MBB)) {
    fail(MBB.back(), "a loop runs while an escaped local lies in the free part "
                     "of the stack");
    return;
  }
  for (const MachineBasicBlock *Next : MBB.successors())
    if (!Next->isEHPad())
      flowInto(*Next, S);
}

Trace::Trace(const MachineFunction &MF, const StackModel &Model)
    : MF(MF), Model(Model), Machine(MF, Model), SPNumber(numberOf(Model.SP)),
      ReturnNumber(
          numberOf(MF.getSubtarget().getRegisterInfo()->getRARegister())),
      Rows(MF.getNumBlockIDs()), Entries(MF.getNumBlockIDs()),
      Pending(MF.getNumBlockIDs()) {
  for (MCRegister Reg : Machine.preserved())
    Numbers.push_back(numberOf(Reg));
  assert(Machine.preserved().front() == Model.FP);
  readTable();

  // States only ever lose facts, so a fault that shows early is a true one.
  flowInto(MF.front(), Machine.onEntry());
  ReversePostOrderTraversal<const MachineFunction *> Order(&MF);
  while (isSound() && Pending.any())
    for (const MachineBasicBlock *MBB : Order)
      if (isSound() && Pending[MBB->getNumber()]) {
        Pending.reset(MBB->getNumber());
        follow(*MBB);
      }
}

void Trace::report() const {
  if (isSound())
    return;
  std::string Text;
  raw_string_ostream OS(Text);
  Culprit->print(OS, /*IsStandalone=*/true, /*SkipOpers=*/false,
                 /*SkipDebugLoc=*/true, /*AddNewLine=*/false);
  Text = Text.substr(0, Text.find(", <regmask"));
  refuse(*Culprit, "fails the frame optimizer's final check: " + Problem +
                       " at `" + Text + "`; this is a bug in fpchain, and " +
                       "`-mllvm -" + Model.OffSwitch +
                       "=false` turns the optimizer off");
}
