#include "Opt/Check/Interpreter.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/PseudoSourceValue.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/DataLayout.h"

using namespace llvm;
using namespace fpchain::check;

static constexpr uint64_t StackPointerBit = uint64_t(1) << 63;

bool State::meet(const State &Other) {
  bool Changed = false;
  auto Set = [&](auto &Field, auto New) {
    Changed |= Field != New;
    Field = New;
  };
  auto Common = [](std::optional<int64_t> A, std::optional<int64_t> B) {
    return A == B ? A : std::nullopt;
  };
  Set(SPIsExact, SPIsExact && Other.SPIsExact && SP == Other.SP);
  Set(SP, std::max(SP, Other.SP));
  Set(FP, Common(FP, Other.FP));
  for (auto [Ours, Theirs] : zip_equal(Values, Other.Values)) {
    Set(Ours.InRegister, Ours.InRegister && Theirs.InRegister);
    Set(Ours.Slot, Common(Ours.Slot, Theirs.Slot));
  }
  Set(Locals, std::max(Locals, Other.Locals));
  if (Signed != Other.Signed)
    Set(Signed, std::optional<bool>());
  Set(AddressTaken, AddressTaken || Other.AddressTaken);
  return Changed;
}

Interpreter::Interpreter(const MachineFunction &MF, const StackModel &Model)
    : MF(MF), Model(Model), Preserved{Model.FP} {
  const MachineRegisterInfo &MRI = MF.getRegInfo();
  // A reserved register is the program's own to change.
  for (const MCPhysReg *Reg = MRI.getCalleeSavedRegs(); *Reg; ++Reg)
    if (*Reg != Model.FP && !MRI.isReserved(*Reg))
      Preserved.push_back(*Reg);
  assert(Preserved.size() < 64 && "too many registers for a mask");

  const TargetRegisterInfo *TRI = MRI.getTargetRegisterInfo();
  Overlaps.resize(TRI->getNumRegs());
  auto Mark = [&](MCRegister Reg, uint64_t Bit) {
    for (MCRegAliasIterator Alias(Reg, TRI, true); Alias.isValid(); ++Alias)
      Overlaps[(*Alias).id()] |= Bit;
  };
  for (auto [Index, Reg] : enumerate(Preserved))
    Mark(Reg, uint64_t(1) << Index);
  Mark(Model.SP, StackPointerBit);

  const MachineFrameInfo &MFI = MF.getFrameInfo();
  for (int Index : seq(MFI.getObjectIndexEnd())) {
    if (MFI.isDeadObjectIndex(Index))
      continue;
    int64_t Offset = MFI.getObjectOffset(Index);
    LocalsBegin = std::min(LocalsBegin, Offset);
    LocalsEnd = std::max(LocalsEnd, Offset + MFI.getObjectSize(Index));
    HasVariables |= !MFI.isSpillSlotObjectIndex(Index);
  }
}

State Interpreter::onEntry() const {
  State S;
  S.SP = Model.EntryOffset;
  S.Values.resize(Preserved.size());
  return S;
}

State::Value *Interpreter::valueOf(State &S, MCRegister Reg) const {
  const MCRegister *Found = find(Preserved, Reg);
  return Found == Preserved.end() ? nullptr
                                  : &S.Values[Found - Preserved.begin()];
}

void Interpreter::destroy(State &S, MCRegister Reg) const {
  for (uint64_t Bits = Overlaps[Reg.id()] & ~StackPointerBit; Bits;
       Bits &= Bits - 1) {
    unsigned Index = countr_zero(Bits);
    S.Values[Index].InRegister = false;
    if (Preserved[Index] == Model.FP)
      S.FP.reset();
  }
}

void Interpreter::loseBelow(State &S, int64_t Address) const {
  for (State::Value &V : S.Values)
    if (V.Slot && *V.Slot < Address)
      V.Slot.reset();
  if (S.Locals == State::InUse && LocalsBegin < Address)
    S.Locals = State::Lost;
}

bool Interpreter::mayReachLocals(const State &S, const Step &Next,
                                 std::optional<int64_t> Address) const {
  if (!Next.Base)
    return S.AddressTaken;
  // With an index, the displacement need not lie inside the object.
  if (!Address)
    return HasVariables;
  // A local may fill a gap between saved registers.
  const MachineFrameInfo &MFI = MF.getFrameInfo();
  return LocalsBegin <= *Address && *Address < LocalsEnd &&
         any_of(
             seq(MFI.getObjectIndexEnd()),
             [&](int Index) {
               return !MFI.isDeadObjectIndex(Index) &&
                      MFI.getObjectOffset(Index) <= *Address &&
                      *Address <
                          MFI.getObjectOffset(Index) + MFI.getObjectSize(Index);
             });
}

static const char *const LostLocal =
    "a local may be read after it lay in the free part of the stack";

const char *Interpreter::load(State &S, const Step &Next,
                              std::optional<int64_t> Address) const {
  if (S.Locals == State::Lost && mayReachLocals(S, Next, Address))
    return LostLocal;
  bool IsExact = Address && (Next.Base != Model.SP || S.SPIsExact);
  destroy(S, Next.Reg);
  if (State::Value *V = valueOf(S, Next.Reg))
    V->InRegister = IsExact && V->Slot == Address;
  return nullptr;
}

/// Such a store can hit a saved register only by overrunning its variable,
/// which is the program's fault, and common on paths that never run.
static bool storesToVariable(const MachineInstr &MI) {
  return any_of(MI.memoperands(), [&](const MachineMemOperand *MMO) {
    const auto *Slot =
        dyn_cast_or_null<FixedStackPseudoSourceValue>(MMO->getPseudoValue());
    return MMO->getValue() ||
           (Slot && !MI.getMF()->getFrameInfo().isSpillSlotObjectIndex(
                        Slot->getFrameIndex()));
  });
}

const char *Interpreter::store(State &S, const Step &Next,
                               std::optional<int64_t> Address,
                               const MachineInstr &MI) const {
  State::Value *Saved = valueOf(S, Next.Reg);
  // A store that the allocation is folded into has its flag, but is no save.
  bool IsSetup = MI.getFlag(MachineInstr::FrameSetup) && MI.memoperands_empty();
  if ((IsSetup || S.Locals == State::Unused) &&
      mayReachLocals(S, Next, Address)) {
    if (!IsSetup)
      S.Locals = State::InUse;
    else if (Saved)
      return "a register is saved in the place of a local";
    else if (S.Locals == State::InUse)
      S.Locals = State::Lost;
  }
  if (!Address || storesToVariable(MI))
    return nullptr;

  int64_t WordBytes = MF.getDataLayout().getPointerSize();
  int64_t Bytes = Next.Reg ? WordBytes : 1;
  if (!Next.Reg && MI.hasOneMemOperand())
    if (LocationSize Size = MI.memoperands()[0]->getSize(); Size.hasValue())
      Bytes = Size.getValue().getKnownMinValue();
  for (State::Value &V : S.Values)
    if (V.Slot && *Address < *V.Slot + WordBytes && *V.Slot < *Address + Bytes)
      V.Slot.reset();
  if (Saved && Saved->InRegister && !Saved->Slot &&
      (Next.Base != Model.SP || S.SPIsExact))
    Saved->Slot = Address;
  return nullptr;
}

const char *Interpreter::call(State &S, const MachineInstr &MI) const {
  loseBelow(S, S.SP);
  if (S.AddressTaken && S.Locals == State::Lost)
    return LostLocal;
  for (const MachineOperand &MO : MI.operands()) {
    if (!MO.isRegMask())
      continue;
    if (!isAligned(MF.getSubtarget().getFrameLowering()->getStackAlign(),
                   -S.SP))
      return "the stack is misaligned at a call";
    for (MCRegister Reg : Preserved)
      if (MO.clobbersPhysReg(Reg))
        destroy(S, Reg);
  }
  return nullptr;
}

const char *Interpreter::take(State &S, const Step &Next,
                              const MachineInstr &MI) const {
  if (Next.Base == Model.FP && !S.FP)
    return "the frame is addressed through a register that does not point to "
           "it";
  std::optional<int64_t> Address;
  if (Next.Base && Next.Offset)
    Address = (Next.Base == Model.FP ? *S.FP : S.SP) + *Next.Offset;

  switch (Next.Does) {
  case Step::Move:
    assert(Address && (Next.Reg == Model.SP || Next.Reg == Model.FP));
    if (Next.Reg == Model.SP) {
      S.SP = *Address;
      S.SPIsExact |= Next.Base == Model.FP;
      return S.SP > Model.EntryOffset
                 ? "the stack pointer rises into the caller's frame"
                 : nullptr;
    }
    destroy(S, Model.FP);
    if (S.SPIsExact)
      S.FP = Address;
    return nullptr;
  case Step::Load:
    return load(S, Next, Address);
  case Step::Store:
    return store(S, Next, Address, MI);
  case Step::TakeAddress:
    S.AddressTaken |= HasVariables;
    return nullptr;
  case Step::Sign:
    if (!S.Signed || !S.SPIsExact || S.SP != Model.EntryOffset ||
        !valueOf(S, Next.Reg)->InRegister)
      return "the return address is signed or checked away from its place";
    S.Signed = !*S.Signed;
    return nullptr;
  case Step::Call:
    return call(S, MI);
  }
  llvm_unreachable("unknown step");
}

const char *Interpreter::run(State &S, const MachineInstr &MI,
                             bool &Changed) const {
  SmallVector<Step, 4> Steps;
  Model.describe(MI, Steps);
  // An address may be taken before the allocation, if it is not used until
  // then.
  bool MayFillLocals = S.AddressTaken && S.Locals == State::Unused &&
                       (MI.mayStore() || MI.isCall() || MI.isInlineAsm());
  if (MayFillLocals)
    S.Locals = State::InUse;
  uint64_t Explained = 0;
  for (const Step &Next : Steps) {
    if (const char *Problem = take(S, Next, MI))
      return Problem;
    Changed |= Next.Base || Overlaps[Next.Reg.id()] || Next.Does == Step::Call;
    if (Next.Does == Step::Call)
      Explained |= StackPointerBit;
    else if (Next.Does != Step::Store)
      Explained |= Overlaps[Next.Reg.id()];
  }
  if (!Steps.empty() || MayFillLocals)
    loseBelow(S, S.SP - Model.RedZoneBytes);
  // What a tail call changes is its callee's affair.
  if (MI.isReturn())
    return nullptr;
  for (const MachineOperand &MO : MI.all_defs()) {
    uint64_t Bits = Overlaps[MO.getReg().id()] & ~Explained;
    if (Bits & StackPointerBit)
      return "the stack pointer moves by an unknown amount";
    if (Bits) {
      destroy(S, MO.getReg());
      Changed = true;
    }
  }
  return nullptr;
}
