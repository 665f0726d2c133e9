// Follows the state along every path, landing pads included.
#include "Frame/Analysis.h"
#include "Target.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/InstrTypes.h"

using namespace llvm;
using namespace fpchain;

FrameAnalysis::FrameAnalysis(MachineFunction &MF, const Decoder &D,
                             fpchain_layout Layout)
    : MF(MF), D(D), Record(fpchain_describe_layout(Layout)),
      FP(D.numberOfDwarf(Record.dwarf_register)),
      CalleesMayPop(hasCall(MF.getFunction(),
                            [&](const CallBase &Call) {
                              return guaranteesTailCalls(Call.getCallingConv(),
                                                         MF.getTarget());
                            })),
      Saves(D.MaySaveAny ? ~(1U << D.SP) : 1U << FP | 1U << D.RA),
      OnEntry(MF.getNumBlockIDs()) {
  for (const CalleeSavedInfo &Info : MF.getFrameInfo().getCalleeSavedInfo())
    if (int N = D.numberOf(Info.getReg()); N >= 0)
      Saves |= 1U << N;

  FrameState &Initial = OnEntry[MF.front().getNumber()].emplace();
  for (int N : seq<int>(D.Registers.size()))
    Initial.Regs.push_back({{Symbolic::Entry, N}, std::nullopt});
  int Pushed = D.bytesPushedOnEntry(MF.getFunction());
  Initial.Regs[D.SP].Value = {Symbolic::Stack, -Pushed};
  if (Pushed)
    Initial.Regs[D.RA] = {Symbolic(), -Record.word_bytes};

  BitVector Stale(OnEntry.size());
  Stale.set(MF.front().getNumber());
  ReversePostOrderTraversal<MachineFunction *> Order(&MF);
  while (Stale.any())
    for (MachineBasicBlock *MBB : Order) {
      if (!Stale.test(MBB->getNumber()))
        continue;
      Stale.reset(MBB->getNumber());
      std::optional<FrameState> OnExit =
          MBB->succ_empty() ? std::nullopt : run(*MBB, nullptr);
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
  FrameState Taken = *OnEntry[MBB.getNumber()], Before;
  std::optional<FrameState> Skipped;
  int Condition = Decoder::Unconditional;
  auto Join = [&] {
    if (Skipped)
      Taken.meet(*Skipped);
    Skipped.reset();
  };

  bool IsNew = true, FallsThrough = !MBB.succ_empty();
  for (MachineInstr &MI : MBB.instrs()) {
    if (MI.isBundle() || MI.isDebugInstr())
      continue;
    int Own = D.conditionOf(MI);
    bool Predicated = Own != Decoder::Unconditional;
    if (Skipped && Own == (Condition ^ 1)) {
      std::swap(Taken, *Skipped);
      Condition = Own;
    } else if (Predicated && (!Skipped || Own != Condition)) {
      Join();
      Skipped = Taken;
      Condition = Own;
    }

    bool Reports = Visit && !MI.isMetaInstruction();
    if (Reports && IsNew) {
      Before = Taken;
      if (Skipped)
        Before.meet(*Skipped);
    }
    Step S(*this, MI, Taken);
    if (Skipped && !Predicated) [[maybe_unused]]
      Step Other(*this, MI, *Skipped);
    if (Reports)
      Visit({&MI, Before, Taken, std::exchange(IsNew, false), S.Problem});
    if (S.Leaves || (MI.isReturn() && MI.isBarrier() && !Predicated))
      return std::nullopt;

    IsNew |= S.Changed || Skipped;
    FallsThrough &= !MI.isTerminator();
    if (MI.isReturn() && Predicated)
      Taken = *std::exchange(Skipped, std::nullopt);
    else if (Skipped && MI.definesRegister(D.Flags, nullptr))
      Join();
  }
  Join();
  if (Visit && FallsThrough)
    Visit({nullptr, Taken, Taken, IsNew, nullptr});
  return Taken;
}
