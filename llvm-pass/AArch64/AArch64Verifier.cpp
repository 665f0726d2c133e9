// Holds finished code to the contract of fpchain/abi.h, on every path.
//
// It follows sp, x29 and the return address from the entry. x29 may change in
// three ways: to point at the stored pair of the caller's x29 and the return
// address, by a reload of the first of those, and within assembly that is
// bracketed by a push and a pop of it.
#include "AArch64/AArch64.h"
#include "Diagnostics.h"
#include "Policy.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/PseudoSourceValue.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/InstrTypes.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::aarch64;

namespace {
/// An address, in bytes from the stack pointer at entry; empty if unknown.
using Place = std::optional<int64_t>;

struct State {
  enum Holder : uint8_t { Callers, Linked, Borrowed, Mixed } FP = Callers;
  bool WasLinked = false;
  bool Stashed = false; ///< x29 was pushed for assembly to borrow it
  bool HasReturnAddress = true;
  Place SP = 0;
  Place SavedFP; ///< which is the record, once it is linked
  Place SavedLR;

  /// Keeps what also holds in \p Other. Returns whether anything was lost.
  bool meet(const State &Other);
};

/// Each check returns what is wrong, or null.
class Verifier {
public:
  Verifier(const MachineFunction &MF, const ISA &I);
  void run();

private:
  const char *step(State &S, const MachineInstr &MI) const;
  const char *checkTransfer(const State &S, const MachineInstr &MI) const;
  const char *store(State &S, const MachineInstr &MI, const Access &A) const;
  const char *writeFP(State &S, const MachineInstr &MI,
                      const std::optional<Access> &A) const;
  Place placeIn(const State &S, Register Base, int64_t Offset) const;
  Place sumOf(const State &S, const MachineInstr &MI) const;

  const MachineFunction &MF;
  const ISA &I;
  Frames Mode;
  bool CalleesMoveSP;
};
} // namespace

bool State::meet(const State &Other) {
  bool Changed = false;
  if (FP != Other.FP || (FP != Callers && SavedFP != Other.SavedFP))
    Changed = std::exchange(FP, Mixed) != Mixed;
  for (bool State::*Fact :
       {&State::WasLinked, &State::Stashed, &State::HasReturnAddress})
    if (!(Other.*Fact))
      Changed |= std::exchange(this->*Fact, false);
  for (Place State::*Fact : {&State::SP, &State::SavedFP, &State::SavedLR})
    if (this->*Fact && this->*Fact != Other.*Fact) {
      (this->*Fact).reset();
      Changed = true;
    }
  return Changed;
}

Verifier::Verifier(const MachineFunction &MF, const ISA &I)
    : MF(MF), I(I), Mode(framesOf(MF.getFunction())),
      CalleesMoveSP(
          any_of(instructions(MF.getFunction()), [&](const Instruction &Inst) {
            const auto *Call = dyn_cast<CallBase>(&Inst);
            return Call && guaranteesTailCalls(Call->getCallingConv(), I.TM);
          })) {}

Place Verifier::placeIn(const State &S, Register Base, int64_t Offset) const {
  Place From = Base == I.SP                            ? S.SP
               : Base == I.FP && S.FP == State::Linked ? S.SavedFP
                                                       : Place();
  return From ? *From + Offset : Place();
}

Place Verifier::sumOf(const State &S, const MachineInstr &MI) const {
  std::optional<int64_t> Addend = I.addendOf(MI);
  return Addend ? placeIn(S, MI.getOperand(1).getReg(), *Addend) : Place();
}

const char *Verifier::checkTransfer(const State &S,
                                    const MachineInstr &MI) const {
  if (S.FP == State::Borrowed)
    return "x29 is not restored after inline assembly";
  if (S.FP == State::Mixed)
    return MI.isBranch() ? nullptr : "x29 differs between the paths that meet";
  if (MI.isReturn() && S.FP == State::Linked)
    return "the function is left with its record linked";
  if (S.FP == State::Linked)
    return nullptr;
  if (MI.isCall() && !MI.isReturn()) {
    // An entry hook, or the query of SME's vector length, precedes the link.
    bool InPrologue = MI.getOpcode() == TargetOpcode::FENTRY_CALL ||
                      MI.getFlag(MachineInstr::FrameSetup);
    return Mode >= Frames::Calls && !InPrologue
               ? "a call is made without a frame record"
               : nullptr;
  }
  return Mode == Frames::All && !S.WasLinked ? "a path has no frame record"
                                             : nullptr;
}

/// A store that the program asked for may be out of bounds on a path that never
/// runs. That is not the compiler's doing, and no reason to refuse the program.
static bool isCompilersStore(const MachineInstr &MI) {
  return all_of(MI.memoperands(), [&](const MachineMemOperand *Memory) {
    const auto *Slot =
        dyn_cast_or_null<FixedStackPseudoSourceValue>(Memory->getPseudoValue());
    const MachineFrameInfo &MFI = MI.getMF()->getFrameInfo();
    return Slot && (MFI.isFixedObjectIndex(Slot->getFrameIndex()) ||
                    MFI.isSpillSlotObjectIndex(Slot->getFrameIndex()));
  });
}

const char *Verifier::store(State &S, const MachineInstr &MI,
                            const Access &A) const {
  if (S.FP == State::Linked && A.Data[0] == I.FP && A.Base == I.SP &&
      A.Writeback < 0)
    S.Stashed = true;
  for (auto [Index, Reg] : enumerate(A.Data)) {
    Place To = placeIn(S, A.Base, A.Offset + Index * A.RegisterBytes);
    if (!To)
      return nullptr;
    for (Place *Slot : {&S.SavedFP, &S.SavedLR}) {
      if (!*Slot || *To >= **Slot + 8 || *To + A.RegisterBytes <= **Slot ||
          !isCompilersStore(MI))
        continue;
      if (S.FP == State::Linked)
        return "the record is overwritten while it is linked";
      Slot->reset();
    }
    if (S.FP != State::Callers)
      continue;
    if (Reg == I.FP && !S.SavedFP)
      S.SavedFP = To;
    if (Reg == I.LR && S.HasReturnAddress && !S.SavedLR)
      S.SavedLR = To;
  }
  return nullptr;
}

const char *Verifier::writeFP(State &S, const MachineInstr &MI,
                              const std::optional<Access> &A) const {
  if (MI.isInlineAsm() && S.FP == State::Linked && S.Stashed) {
    S.FP = State::Borrowed;
    return nullptr;
  }
  // The hardening's mask is all ones, except on a path that never retires.
  if (I.nameOf(MI) == "ANDXrs" && MI.getOperand(1).getReg() == I.FP &&
      MF.getFunction().hasFnAttribute(Attribute::SpeculativeLoadHardening))
    return nullptr;
  if (S.FP == State::Callers && I.addendOf(MI) &&
      MI.getOperand(1).getReg() == I.SP) {
    Place Record = sumOf(S, MI);
    if (!Record || Record != S.SavedFP)
      return "x29 is not pointed at the caller's saved x29";
    if (S.SavedLR != *Record + 8)
      return "the return address is not beside the saved x29";
    S.FP = State::Linked;
    S.WasLinked = true;
    return nullptr;
  }
  if (!A || !MI.mayLoad() || A->Base != I.SP || !is_contained(A->Data, I.FP))
    return "x29 is overwritten";
  if (S.FP == State::Borrowed && A->Writeback > 0) {
    S.FP = State::Linked;
    S.Stashed = false;
    return nullptr;
  }
  // Where sp was lost track of, the reload is what tells where it is.
  int64_t Offset = A->Offset + (A->Data[0] == I.FP ? 0 : 8);
  if (!S.SP && S.SavedFP)
    S.SP = *S.SavedFP - Offset;
  if (!S.SavedFP || placeIn(S, I.SP, Offset) != S.SavedFP)
    return "x29 is reloaded from elsewhere than it was saved";
  S.FP = State::Callers;
  return nullptr;
}

const char *Verifier::step(State &S, const MachineInstr &MI) const {
  if (MI.isMetaInstruction())
    return nullptr;
  bool IsCall = MI.isCall();
  if (IsCall || MI.isReturn() || MI.isBranch())
    if (const char *Problem = checkTransfer(S, MI))
      return Problem;

  bool WritesFP = false, WritesSP = false, WritesLR = false, UsesFrame = false;
  for (const MachineOperand &MO : MI.operands()) {
    if (MO.isRegMask() && MO.clobbersPhysReg(I.FP))
      return "the callee's convention destroys x29";
    if (!MO.isReg())
      continue;
    Register Reg = MO.getReg();
    UsesFrame |= Reg == I.SP || Reg == I.FP;
    WritesFP |= MO.isDef() && I.isFrameRegister(MO);
    WritesSP |= MO.isDef() && Reg == I.SP;
    WritesLR |= MO.isDef() && (Reg == I.LR || Reg == I.W30);
  }
  std::optional<Access> A =
      UsesFrame && MI.mayLoadOrStore() ? I.accessOf(MI) : std::nullopt;

  if (A && MI.mayStore())
    if (const char *Problem = store(S, MI, *A))
      return Problem;
  if (WritesFP)
    if (const char *Problem = writeFP(S, MI, A))
      return Problem;
  if (WritesLR && S.HasReturnAddress && !I.nameOf(MI).starts_with("PAC"))
    S.HasReturnAddress = false;

  if (IsCall && CalleesMoveSP)
    S.SP.reset();
  else if (WritesSP && !IsCall)
    S.SP = A ? placeIn(S, I.SP, A->Writeback) : sumOf(S, MI);
  if (S.FP == State::Linked && S.SP && S.SavedFP && *S.SP > *S.SavedFP)
    return "the record is popped while it is linked";
  return nullptr;
}

void Verifier::run() {
  std::vector<std::optional<State>> OnEntry(MF.getNumBlockIDs());
  OnEntry[MF.front().getNumber()] = State();
  SmallVector<const MachineBasicBlock *> Worklist = {&MF.front()};
  // A state only ever loses facts, so a fault on the way is one on some path.
  while (!Worklist.empty()) {
    const MachineBasicBlock &MBB = *Worklist.pop_back_val();
    State S = *OnEntry[MBB.getNumber()];
    if (MBB.isEHPad() && !MBB.empty() && Mode >= Frames::Calls &&
        S.FP != State::Linked)
      return reportBrokenChain(
          MBB.front(), "a landing pad is entered without a frame record");
    for (const MachineInstr &MI : MBB)
      if (const char *Problem = step(S, MI))
        return reportBrokenChain(MI, Problem);
    for (const MachineBasicBlock *Next : MBB.successors()) {
      std::optional<State> &Known = OnEntry[Next->getNumber()];
      if (Known && !Known->meet(S))
        continue;
      if (!Known)
        Known = S;
      Worklist.push_back(Next);
    }
  }
}

void aarch64::verify(const MachineFunction &MF, const ISA &I) {
  Verifier(MF, I).run();
}
