// What must hold wherever control is transferred. State.cpp has the rules for
// the instructions in between.
#include "Diagnostics.h"
#include "Frame/Analysis.h"
#include "Policy.h"

#include "llvm/IR/Function.h"
#include "llvm/Support/Debug.h"

#define DEBUG_TYPE "fpchain"

using namespace llvm;
using namespace fpchain;

/// Entry hooks, stack probes and the query of SME's vector length run before
/// the link by design, and keep the register.
static bool isInPrologue(const MachineInstr &Call) {
  return Call.getOpcode() == TargetOpcode::FENTRY_CALL ||
         Call.getFlag(MachineInstr::FrameSetup);
}

/// Split stacks and HiPE test for room, and call for more, ahead of the frame.
static bool checksStackFirst(const MachineFunction &MF) {
  return MF.shouldSplitStack() ||
         MF.getFunction().getCallingConv() == CallingConv::HiPE;
}

static const char *checkTransfer(const FrameAnalysis::Transition &T,
                                 Frames Mode) {
  const MachineInstr &MI = *T.MI;
  bool Calls = MI.isCall() && !MI.isReturn();
  // A jump over a literal pool may come between any two instructions.
  if (!Calls && !MI.isReturn() &&
      (!MI.isBranch() || MI.isUnconditionalBranch()))
    return nullptr;
  if (T.Before.Link == Chain::Lent)
    return "the frame register is not restored after inline assembly";
  Chain Link = MI.isReturn() ? T.After.Link : T.Before.Link;
  if (Link == Chain::Either && (Calls || MI.isReturn()))
    return "the frame register differs between the paths that meet";
  if (Link == Chain::Own)
    return MI.isReturn() ? "the function is left with its record linked"
                         : nullptr;
  if (!T.Before.HadRecord && checksStackFirst(*MI.getMF()))
    return nullptr;
  if (Calls && Mode >= Frames::Calls && !isInPrologue(MI))
    return "a call is made without a frame record";
  if (!Calls && Mode == Frames::All && !T.Before.HadRecord)
    return "a path has no frame record";
  return nullptr;
}

[[maybe_unused]] static void print(const FrameAnalysis &Frame,
                                   const FrameAnalysis::Transition &T) {
  static constexpr const char *Names[] = {"caller's", "own", "lent", "either"};
  dbgs() << "sp=" << T.Before.Regs[Frame.D.SP].Value.address()
         << " record=" << Names[static_cast<int>(T.Before.Link)] << '\t'
         << *T.MI;
}

bool fpchain::verify(const FrameAnalysis &Frame) {
  LLVM_DEBUG(dbgs() << "Frame states of " << Frame.MF.getName() << ":\n");
  Frames Mode = framesOf(Frame.MF.getFunction());
  bool Whole = true;
  for (MachineBasicBlock &MBB : Frame.MF) {
    bool Lands = MBB.isEHPad() && Mode >= Frames::Calls;
    Frame.visit(MBB, [&](const FrameAnalysis::Transition &T) {
      if (!T.MI || !Whole)
        return;
      LLVM_DEBUG(print(Frame, T));
      const char *Problem = T.Problem ? T.Problem : checkTransfer(T, Mode);
      if (std::exchange(Lands, false) && T.Before.Link != Chain::Own)
        Problem = "a landing pad is entered without a frame record";
      if (Problem)
        reportBrokenChain(*T.MI, Problem);
      Whole = !Problem;
    });
  }
  return Whole;
}
