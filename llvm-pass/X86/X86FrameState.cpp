#include "X86/X86FrameState.h"
#include "Target.h"
#include "X86/X86Conventions.h"
#include "X86/X86TailCalls.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::x86;

/// Weakens \p Into to what also holds in \p From. Returns whether it changed.
static bool merge(std::optional<FrameState> &Into, const FrameState &From) {
  if (!Into) {
    Into = From;
    return true;
  }
  bool Changed = false;
  auto Weaken = [&](bool Differs, auto &Field, auto Unknown) {
    if (Differs && Field != Unknown) {
      Field = Unknown;
      Changed = true;
    }
  };
  bool OtherRecord = Into->Record != From.Record;
  Weaken(Into->FP != From.FP || Into->ReturnAddress != From.ReturnAddress ||
             (OtherRecord && From.FP != FrameState::Callers),
         Into->FP, FrameState::Mixed);
  Weaken(!From.WasLinked, Into->WasLinked, false);
  Weaken(Into->SP != From.SP, Into->SP, std::nullopt);
  Weaken(OtherRecord, Into->Record, std::nullopt);
  Weaken(Into->Stash != From.Stash, Into->Stash, std::nullopt);
  return Changed;
}

/// The body of a split-stack function is such a block's successor in name only:
/// __morestack calls it, on another stack.
static bool returnsFromMoreStack(const MachineBasicBlock &MBB, const ISA &I) {
  return MBB.getParent()->shouldSplitStack() &&
         any_of(MBB, [&](const MachineInstr &MI) {
           return I.TM.getMCInstrInfo()
               ->getName(MI.getOpcode())
               .starts_with("MORESTACK_RET");
         });
}

FrameAnalysis::FrameAnalysis(const MachineFunction &MF, const ISA &I)
    : I(I), Entries(MF.getNumBlockIDs()) {
  const Function &F = MF.getFunction();
  CalleesMayPop =
      !I.Is64Bit || any_of(instructions(F), [&](const Instruction &Inst) {
        const auto *Call = dyn_cast<CallBase>(&Inst);
        return Call && guaranteesTailCalls(Call->getCallingConv(), I.TM);
      });

  Entries[MF.front().getNumber()].emplace().SP =
      receivesErrorCode(F) ? -I.WordBytes : 0;
  SmallVector<const MachineBasicBlock *> Work = {&MF.front()};
  while (!Work.empty()) {
    const MachineBasicBlock &MBB = *Work.pop_back_val();
    if (MBB.succ_empty() || returnsFromMoreStack(MBB, I))
      continue;
    FrameState State = *onEntryTo(MBB);
    for (const MachineInstr &MI : MBB)
      step(State, MI);
    for (const MachineBasicBlock *Next : MBB.successors())
      if (merge(Entries[Next->getNumber()], State))
        Work.push_back(Next);
  }
}

/// How many bytes \p MI, which writes the stack pointer, takes from it.
std::optional<int64_t>
FrameAnalysis::stackGrowthOf(const MachineInstr &MI) const {
  unsigned Opcode = MI.getOpcode();
  if (Opcode == I.Push || Opcode == I.Pop)
    return Opcode == I.Push ? I.WordBytes : -I.WordBytes;
  if (Opcode == I.AddImmediate || Opcode == I.SubImmediate) {
    if (!MI.getOperand(2).isImm())
      return std::nullopt;
    int64_t Amount = MI.getOperand(2).getImm();
    return Opcode == I.SubImmediate ? Amount : -Amount;
  }
  if (Opcode == I.Lea) {
    std::optional<int64_t> Displacement = displacementFrom(MI, 1, I.SP);
    return Displacement ? std::optional(-*Displacement) : std::nullopt;
  }
  StringRef Name = I.TM.getMCInstrInfo()->getName(Opcode);
  int64_t Sign = Name.consume_front("PUSH") - Name.consume_front("POP");
  if (!Sign || Name.contains("16") || Name.starts_with("A"))
    return std::nullopt;
  return Sign * I.WordBytes * (Name.starts_with("2") ? 2 : 1);
}

void FrameAnalysis::moveSP(FrameState &State, const MachineInstr &MI) const {
  if (MI.getOpcode() == I.PushMemory && MI.getFlag(MachineInstr::FrameSetup) &&
      State.FP == FrameState::Callers) {
    // A realigning prologue reaches the return address through another
    // register.
    if (!State.SP) {
      State.Rebased = true;
      State.SP = 0;
      return;
    }
    if (displacementFrom(MI, 0, I.SP) == State.ReturnAddress - *State.SP)
      State.ReturnAddress = *State.SP - I.WordBytes;
  }

  if (std::optional<int64_t> Growth = stackGrowthOf(MI)) {
    if (State.SP)
      *State.SP -= *Growth;
    if (State.Stash && (*State.Stash += *Growth) < 0)
      State.Stash.reset();
  } else {
    std::optional<int64_t> FromFP;
    if (MI.getOpcode() == I.Lea)
      FromFP = displacementFrom(MI, 1, I.FP);
    else if (MI.getOpcode() == I.Move && MI.getOperand(1).getReg() == I.FP)
      FromFP = 0;
    State.SP.reset();
    State.Stash.reset();
    if (FromFP && State.FP == FrameState::Linked)
      State.SP = *State.Record + *FromFP;
  }

  if (I.isPushOf(MI, I.FP)) {
    if (State.FP == FrameState::Callers)
      State.Record = State.SP;
    else if (State.FP == FrameState::Linked)
      State.Stash = 0;
  }
  // A guaranteed tail call pops up to the place where it stored the address.
  if (State.FP == FrameState::Callers && State.SP > State.ReturnAddress)
    State.ReturnAddress = *State.SP;
}

static bool endsInLongJump(const MachineBasicBlock &MBB) {
  return MBB.succ_empty() && MBB.back().isIndirectBranch();
}

const char *FrameAnalysis::writeFP(FrameState &State,
                                   const MachineInstr &MI) const {
  bool Pops = I.isPopOf(MI, I.FP);
  if (Pops && State.FP == FrameState::Borrowed) {
    if (State.Stash != 0)
      return "the frame register is restored from the wrong slot";
    State.FP = FrameState::Linked;
    moveSP(State, MI);
    return nullptr;
  }
  if (Pops || MI.getOpcode() == I.Leave) {
    if (State.FP == FrameState::Mixed)
      return "the record is linked on only some of the paths that unlink it";
    if (!State.Record || (!Pops && State.FP != FrameState::Linked))
      return "the frame register is restored, but was not saved";
    if (Pops && State.SP && State.SP != State.Record)
      return "the frame register is restored from the wrong slot";
    State.FP = FrameState::Callers;
    State.SP = *State.Record + I.WordBytes;
    State.Stash.reset();
    return nullptr;
  }

  std::optional<int64_t> FromSP;
  if (MI.getOpcode() == I.Lea)
    FromSP = displacementFrom(MI, 1, I.SP);
  else if (MI.getOpcode() == I.Move && MI.getOperand(1).getReg() == I.SP)
    FromSP = 0;
  if (FromSP && State.FP == FrameState::Callers) {
    if (!State.SP || *FromSP < 0 || State.Record != *State.SP + *FromSP)
      return "the new record does not hold the caller's frame pointer";
    if (State.ReturnAddress != *State.Record + I.WordBytes)
      return "the return address is not beside the new record";
    State.FP = FrameState::Linked;
    State.WasLinked = true;
    return nullptr;
  }

  if (MI.isInlineAsm() && State.Stash)
    State.FP = FrameState::Borrowed;
  else if (MI.mayLoad() && !MI.isInlineAsm() && endsInLongJump(*MI.getParent()))
    State.FP = FrameState::Switched;
  else
    return "the frame register is overwritten";
  return nullptr;
}

const char *FrameAnalysis::step(FrameState &State,
                                const MachineInstr &MI) const {
  // A push or pop that LLVM made from a pseudo-instruction lacks the operand.
  bool WritesSP = MI.getOpcode() == I.Push || MI.getOpcode() == I.Pop;
  bool WritesFP = false;
  for (const MachineOperand &MO : MI.operands()) {
    if (MO.isRegMask()) {
      WritesFP |= MI.isCall() && MO.clobbersPhysReg(I.FP);
    } else if (MO.isReg() && MO.isDef()) {
      WritesSP |= MO.getReg() == I.SP;
      WritesFP |= I.isFrameRegister(MO);
    }
  }
  if (MI.isCall() && !MI.isReturn()) {
    bool PrecedesFrame =
        MI.getOpcode() == TargetOpcode::FENTRY_CALL || growsHiPEStack(MI);
    // A call in the prologue is a stack probe, which may allocate.
    if ((CalleesMayPop && !PrecedesFrame) ||
        MI.getFlag(MachineInstr::FrameSetup))
      State.SP.reset();
    return WritesFP ? "the callee may destroy the frame register" : nullptr;
  }
  if ((!WritesSP && !WritesFP) || MI.isMetaInstruction() || MI.isReturn())
    return nullptr;
  if (WritesFP)
    return writeFP(State, MI);
  if (!MI.isInlineAsm())
    moveSP(State, MI);
  if (State.FP == FrameState::Linked && State.SP > State.Record)
    return "the stack pointer rises above the linked record";
  return nullptr;
}
