// The frame register may change in four ways: to point at a whole record, back
// to its value on entry, within assembly while a copy is on the stack, and for
// a long jump. A linked record is never written to, and never lies below sp.
#include "Frame/Analysis.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/PseudoSourceValue.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace fpchain;

bool FrameState::meet(const FrameState &Other) {
  bool Changed = false;
  auto Keep = [&](auto &Mine, bool Same, auto Otherwise) {
    if (!Same && Mine != Otherwise) {
      Mine = Otherwise;
      Changed = true;
    }
  };
  for (auto [Mine, Theirs] : zip_equal(Regs, Other.Regs)) {
    Keep(Mine.Value, Mine.Value == Theirs.Value, Symbolic());
    Keep(Mine.Slot, Mine.Slot == Theirs.Slot, std::nullopt);
  }
  Keep(Link,
       Link == Other.Link && (Link == Chain::Callers || OwnFP == Other.OwnFP),
       Chain::Either);
  Keep(HadRecord, Other.HadRecord, false);
  Keep(Stash, Stash == Other.Stash, std::nullopt);
  Keep(Jump, Jump == Other.Jump, std::nullopt);
  return Changed;
}

Decoder::Decoder(const TargetMachine &TM, ArrayRef<MCRegister> Registers,
                 MCRegister SP, MCRegister RA)
    : Registers(Registers), Overlapped(TM.getMCRegisterInfo()->getNumRegs()) {
  assert(Registers.size() <= 32 && "sets of numbers are one word");
  const MCRegisterInfo *MRI = TM.getMCRegisterInfo();
  for (auto [N, Reg] : enumerate(Registers)) {
    Dwarf.push_back(MRI->getDwarfRegNum(Reg, /*isEH=*/true));
    for (MCRegAliasIterator Alias(Reg, MRI, true); Alias.isValid(); ++Alias)
      Overlapped[MCRegister(*Alias).id()] |= 1U << N;
  }
  this->SP = numberOf(SP);
  this->RA = numberOf(RA);
  assert(this->SP >= 0 && this->RA >= 0);
}

int Decoder::numberOf(Register Reg) const {
  int N = countr_zero(Overlapped[Reg.id()]);
  return Overlapped[Reg.id()] && Reg == Registers[N] ? N : -1;
}

int Decoder::numberOfDwarf(unsigned Column) const {
  const auto *Found = find(Dwarf, Column);
  return Found == Dwarf.end() ? -1 : Found - Dwarf.begin();
}

Step::Step(const FrameAnalysis &Frame, const MachineInstr &MI,
           FrameState &State)
    : Frame(Frame), State(State), D(Frame.D), MI(MI) {
  if (!MI.isMetaInstruction() || MI.isCFIInstruction())
    D.decode(MI, *this);
  if (Changed)
    release();
}

/// A signal handler may overwrite anything below sp and its red zone.
void Step::release() {
  std::optional<int64_t> SP = State.Regs[D.SP].Value.address();
  if (!SP)
    return;
  if (State.Link == Chain::Own &&
      State.OwnFP + Frame.Record.previous_fp_offset < *SP)
    fail("the stack pointer rises above the linked record");
  for (FrameState::Tracked &Reg : State.Regs)
    if (Reg.Slot && *Reg.Slot < *SP - D.RedZoneBytes)
      Reg.Slot.reset();
}

Symbolic Step::value(Register Reg) const {
  int N = D.numberOf(Reg);
  return N < 0 ? Symbolic() : State.Regs[N].Value;
}

void Step::write(Register Reg, Symbolic Value) {
  if (int N = D.numberOf(Reg); N >= 0)
    return set(N, Value);
  for (uint32_t Set = D.Overlapped[Reg.id()]; Set; Set &= Set - 1)
    set(countr_zero(Set), {});
}

void Step::set(int N, Symbolic Value) {
  Changed |= std::exchange(State.Regs[N].Value, Value) != Value || N == D.SP ||
             N == Frame.FP;
  if (N == D.SP)
    State.Stash.reset();
  else if (N == Frame.FP)
    setFramePointer(Value);
}

void Step::setFramePointer(Symbolic Value) {
  const fpchain_layout_info &Record = Frame.Record;
  if (auto Jump = State.Jump) {
    // From here on, it is as if the function had been called by its target.
    State = {};
    State.Regs.resize(D.Registers.size());
    State.HadRecord = true;
    State.Regs[Frame.FP].Value = {Symbolic::Entry, Frame.FP};
    write(Jump->first, {Symbolic::Stack, 0});
    write(Jump->second, {Symbolic::Entry, D.RA});
  } else if (State.Link == Chain::Either) {
    fail("the record is linked on only some of the paths that unlink it");
  } else if (MI.isInlineAsm() && State.Stash && State.Link != Chain::Callers) {
    State.Link = Chain::Lent;
  } else if (Value == Symbolic{Symbolic::Entry, Frame.FP}) {
    State.Link = Chain::Callers;
  } else if (!Value.address()) {
    fail(MI.mayLoad() && MI.getFlag(MachineInstr::FrameDestroy)
             ? "the frame register is restored from the wrong slot"
             : "the frame register is overwritten");
  } else if (State.Regs[Frame.FP].Slot != Value.N + Record.previous_fp_offset) {
    fail("the new record does not hold the caller's frame pointer");
  } else if (State.Regs[D.RA].Slot != Value.N + Record.return_address_offset) {
    fail("the return address is not beside the new record");
  } else {
    State.Link = Chain::Own;
    State.OwnFP = Value.N;
    State.HadRecord = true;
  }
}

void Step::add(Register To, Register From, int64_t Offset) {
  if (To == From && Offset == 0)
    return;
  Symbolic Sum = value(From);
  if (Sum.What == Symbolic::Constant || Sum.What == Symbolic::Stack)
    Sum.N += Offset;
  else if (Offset)
    Sum = {};
  std::optional<int64_t> Stash = State.Stash;
  write(To, Sum);
  if (To == From && D.numberOf(To) == D.SP && Stash >= Offset)
    State.Stash = *Stash - Offset;
}

void Step::load(Register To, Register Base, int64_t Offset) {
  bool FromSP = D.numberOf(Base) == D.SP;
  if (FromSP && State.Stash == Offset)
    return write(To, {Symbolic::Stack, State.OwnFP});
  // An epilogue that trusts sp after a change that was not followed tells where
  // sp is, as the function would not work otherwise.
  int N = D.numberOf(To);
  if (FromSP && value(Base).What == Symbolic::Unknown &&
      MI.getFlag(MachineInstr::FrameDestroy) && (N == Frame.FP || N == D.RA) &&
      State.Regs[N].Slot)
    set(D.SP, {Symbolic::Stack, *State.Regs[N].Slot - Offset});

  if (std::optional<int64_t> Address = value(Base).address())
    for (int Saved : seq<int>(State.Regs.size()))
      if (State.Regs[Saved].Slot == *Address + Offset)
        return write(To, {Symbolic::Entry, Saved});
  write(To, {});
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

void Step::store(Register Base, int64_t Offset, int64_t Bytes, Symbolic Value) {
  auto Overlaps = [&](std::optional<int64_t> Word, int64_t Start) {
    return Word && Start < *Word + Frame.Record.word_bytes &&
           *Word < Start + Bytes;
  };
  bool FromSP = D.numberOf(Base) == D.SP;
  if (FromSP && State.Link == Chain::Own && Value.address() == State.OwnFP)
    State.Stash = Offset;
  else if (FromSP && Overlaps(State.Stash, Offset))
    State.Stash.reset();

  std::optional<int64_t> Address = value(Base).address();
  if (!Address)
    return;
  *Address += Offset;
  for (int N : seq<int>(State.Regs.size())) {
    std::optional<int64_t> &Slot = State.Regs[N].Slot;
    if (!Overlaps(Slot, *Address) || !isCompilersStore(MI))
      continue;
    if (State.Link != Chain::Callers && (N == Frame.FP || N == D.RA))
      fail("the record is overwritten while it is linked");
    Slot.reset();
    Changed = true;
  }

  // The first save counts until it is popped: others are arguments or spills.
  bool Saves = MI.getFlag(MachineInstr::FrameSetup) || (FromSP && Offset < 0);
  if (Saves && Value.What == Symbolic::Entry && Frame.saves(Value.N)) {
    std::optional<int64_t> &Slot = State.Regs[Value.N].Slot;
    if (!Slot || Slot < State.Regs[D.SP].Value.address())
      Slot = Address;
    Changed = true;
  }
}

void Step::clobber(Register Spared) {
  uint32_t Written = 0, FP = 1U << Frame.FP;
  for (const MachineOperand &MO : MI.operands()) {
    if (MO.isRegMask()) {
      // The mask of what is no call, such as setjmp, only has registers saved.
      if (MI.isCall() && MO.clobbersPhysReg(D.Registers[Frame.FP]))
        fail("the callee may destroy the frame register");
      for (auto [N, Reg] : enumerate(D.Registers))
        Written |= uint32_t{MO.clobbersPhysReg(Reg)} << N & ~FP;
    } else if (MO.isReg() && MO.isDef()) {
      Written |= D.Overlapped[MO.getReg().id()] &
                 ~(MO.isImplicit() ? D.Overlapped[Spared.id()] : 0);
    }
  }
  if (MI.isCall() || MI.isInlineAsm())
    Written &= ~(1U << D.SP);
  for (; Written && !MI.isReturn(); Written &= Written - 1)
    set(countr_zero(Written), {});
}
