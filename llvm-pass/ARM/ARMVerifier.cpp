// Follows the state along every path, landing pads included, and checks that
// the frame register always points at a whole record that is not below sp, and
// at the function's own where its mode promises one.
#include "ARM/ARMFrameState.h"
#include "Diagnostics.h"
#include "Policy.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/IR/Function.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::arm;

FrameState FrameState::onEntry() {
  FrameState State;
  for (int N = 0; N <= LRNumber; ++N)
    State.Regs[N] = {Symbolic::Entry, N};
  State.Regs[SPNumber] = {Symbolic::Stack, 0};
  return State;
}

bool FrameState::meet(const FrameState &Other) {
  bool Changed = false;
  auto Keep = [&](auto &Mine, bool Same, auto Otherwise) {
    if (!Same && Mine != Otherwise) {
      Mine = Otherwise;
      Changed = true;
    }
  };
  for (auto [Mine, Theirs] : zip(Regs, Other.Regs))
    Keep(Mine, Mine == Theirs, Symbolic());
  for (auto [Mine, Theirs] : zip(Slots, Other.Slots))
    Keep(Mine, Mine == Theirs, std::nullopt);
  Keep(Link,
       Link == Other.Link && (Link == Chain::Callers || OwnFP == Other.OwnFP),
       Chain::Either);
  Keep(HadRecord, Other.HadRecord, false);
  Keep(Jump.What,
       Jump.What == Other.Jump.What && Jump.A == Other.Jump.A &&
           Jump.B == Other.Jump.B,
       Note::None);
  return Changed;
}

FrameAnalysis::FrameAnalysis(const Frame &F, const Interpreter &Machine)
    : F(F), Machine(Machine),
      Saves(1U << F.Record.dwarf_register | 1U << LRNumber),
      OnEntry(F.MF.getNumBlockIDs()) {
  for (const CalleeSavedInfo &Info : F.MF.getFrameInfo().getCalleeSavedInfo())
    if (int N = Machine.numberOf(Info.getReg()); N >= 0)
      Saves |= 1U << N;

  OnEntry[F.MF.front().getNumber()] = FrameState::onEntry();
  BitVector Stale(OnEntry.size());
  Stale.set(F.MF.front().getNumber());
  ReversePostOrderTraversal<MachineFunction *> Order(&F.MF);
  while (Stale.any())
    for (MachineBasicBlock *MBB : Order) {
      if (!Stale.test(MBB->getNumber()))
        continue;
      Stale.reset(MBB->getNumber());
      std::optional<FrameState> OnExit = run(*MBB, nullptr);
      if (!OnExit)
        continue;
      for (const MachineBasicBlock *Next : MBB->successors()) {
        std::optional<FrameState> &Known = OnEntry[Next->getNumber()];
        if (!Known || Known->meet(*OnExit))
          Stale.set(Next->getNumber());
        if (!Known)
          Known = OnExit;
      }
    }
}

void FrameAnalysis::visit(MachineBasicBlock &MBB, Visitor Visit) const {
  if (OnEntry[MBB.getNumber()])
    run(MBB, Visit);
}

/// Predicated instructions fork the path within a block. The two stay apart
/// until the flags change, so that `addeq sp; popeq {pc}` leaves no trace on
/// the path that goes on.
std::optional<FrameState> FrameAnalysis::run(MachineBasicBlock &MBB,
                                             Visitor Visit) const {
  FrameState Taken = *OnEntry[MBB.getNumber()];
  std::optional<FrameState> Skipped;
  int Condition = Always;
  auto Join = [&] {
    if (Skipped)
      Taken.meet(*Skipped);
    Skipped.reset();
  };

  bool FallsThrough = !MBB.succ_empty();
  for (MachineInstr &MI : MBB.instrs()) {
    if (MI.isBundle() || MI.isDebugInstr())
      continue;
    int Own = conditionOf(MI);
    if (Skipped && Own == (Condition ^ 1)) {
      std::swap(Taken, *Skipped);
      Condition = Own;
    } else if (Own != Always && (!Skipped || Own != Condition)) {
      Join();
      Skipped = Taken;
      Condition = Own;
    }

    bool Reports = Visit && !MI.isMetaInstruction();
    std::optional<FrameState> Before;
    if (Reports) {
      Before = Taken;
      if (Skipped)
        Before->meet(*Skipped);
    }
    const char *Problem = Machine.step(F, Saves, MI, Taken);
    if (Skipped && Own == Always)
      Machine.step(F, Saves, MI, *Skipped);
    if (!Problem && MI.isReturn() && Taken.Link != Chain::Callers)
      Problem = "the caller's frame pointer is not restored";
    if (Reports)
      Visit(&MI, *Before, Problem);

    FallsThrough &= !MI.isTerminator();
    if (MI.isReturn() && Own == Always)
      return std::nullopt;
    if (MI.isReturn())
      Taken = *std::exchange(Skipped, std::nullopt);
    else if (Skipped && MI.definesRegister(F.I.CPSR, nullptr))
      Join();
  }
  Join();
  if (Visit && FallsThrough)
    Visit(nullptr, Taken, nullptr);
  return Taken;
}

static const char *unmetPromise(const Frame &F, const MachineInstr &MI,
                                const FrameState &State) {
  const Function &IR = F.MF.getFunction();
  // The check of a split stack, and its call, come before the prologue.
  if (!State.HadRecord && F.MF.shouldSplitStack())
    return nullptr;
  Frames Mode = framesOf(IR);
  if (Mode >= Frames::Calls && MI.isCall() && !MI.isReturn() &&
      State.Link != Chain::Own)
    return "a call is made without a frame record";
  if (Mode == Frames::All && MI.isTerminator() && !MI.isUnconditionalBranch() &&
      !State.HadRecord)
    return "a path has no frame record";
  return nullptr;
}

bool arm::verify(const Frame &F, const FrameAnalysis &Analysis) {
  bool Whole = true;
  for (MachineBasicBlock &MBB : F.MF)
    Analysis.visit(MBB, [&](MachineInstr *MI, const FrameState &State,
                            const char *Problem) {
      if (!MI || !Whole)
        return;
      if (!Problem)
        Problem = unmetPromise(F, *MI, State);
      if (Problem)
        reportBrokenChain(*MI, Problem);
      Whole = !Problem;
    });
  return Whole;
}
