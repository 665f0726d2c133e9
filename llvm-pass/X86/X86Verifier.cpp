// Holds finished code to the contract of fpchain/abi.h, on every path.
#include "Diagnostics.h"
#include "Policy.h"
#include "X86/X86FrameState.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::x86;

/// These run before the prologue by design, and keep the register.
static bool isEntryHook(const MachineInstr &MI) {
  return MI.getOpcode() == TargetOpcode::FENTRY_CALL ||
         MI.getFlag(MachineInstr::FrameSetup);
}

/// Split stacks and HiPE test for room, and call for more, ahead of the frame.
static bool checksStackFirst(const MachineFunction &MF) {
  return MF.shouldSplitStack() ||
         MF.getFunction().getCallingConv() == CallingConv::HiPE;
}

/// What is wrong with executing \p MI, which transfers control, in \p State.
static const char *checkTransfer(const MachineInstr &MI,
                                 const FrameState &State, Frames Mode) {
  if (State.FP == FrameState::Switched)
    return nullptr;
  if (State.FP == FrameState::Borrowed)
    return "the frame register is not restored after inline assembly";
  if (MI.isReturn() && State.FP != FrameState::Callers)
    return "the function is left with its record linked";
  if (State.FP == FrameState::Linked ||
      (!State.WasLinked && checksStackFirst(*MI.getMF())))
    return nullptr;
  if (MI.isCall() && !MI.isReturn())
    return Mode >= Frames::Calls && !isEntryHook(MI)
               ? "a call is made without a frame record"
               : nullptr;
  return Mode == Frames::All && !State.WasLinked ? "a path has no frame record"
                                                 : nullptr;
}

bool x86::verify(const MachineFunction &MF, const FrameAnalysis &Frame) {
  Frames Mode = framesOf(MF.getFunction());
  for (const MachineBasicBlock &MBB : MF) {
    if (!Frame.onEntryTo(MBB))
      continue;
    FrameState State = *Frame.onEntryTo(MBB);
    for (const MachineInstr &MI : MBB) {
      const char *Problem = nullptr;
      if (MBB.isEHPad() && &MI == &MBB.front() && Mode >= Frames::Calls &&
          State.FP != FrameState::Linked)
        Problem = "a landing pad is entered without a frame record";
      else if (MI.isCall() || MI.isReturn() || MI.isBranch())
        Problem = checkTransfer(MI, State, Mode);
      if (Problem || (Problem = Frame.step(State, MI))) {
        reportBrokenChain(MI, Problem);
        return false;
      }
    }
  }
  return true;
}
