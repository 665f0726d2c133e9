#include "check/flow/Machine.h"

#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace fpchain::check {

static Value someStack(Origin From) {
  return Value::of(Value::SomeStack, 0, unsigned(From));
}

Machine::Machine(const Image &Binary, fpchain_layout Id)
    : Binary(Binary), Arch(*Binary.Arch), Layout(fpchain_describe_layout(Id)),
      SP(Arch.StackPointer),
      FP(Arch.FrameRegister == NoReg ? Layout.dwarf_register
                                     : Arch.FrameRegister),
      SparedBytes(Binary.IsGo && !Arch.callsPush() ? 3 * Arch.WordBytes : 0) {}

State Machine::entryState() const {
  State S;
  S.Regs[SP] = Value::of(Value::Stack, 0, EntryBase);
  S.Regs[FP] = Value::of(Value::CallerFrame);
  if (Arch.callsPush())
    S.Slots.push_back({S.Regs[SP], Value::of(Value::ReturnAddress)});
  else
    S.Regs[Arch.LinkRegister] = Value::of(Value::ReturnAddress);
  return S;
}

Value Machine::read(const State &S, Reg R) const {
  if (R < NumRegs)
    return S.Regs[R];
  return R == NoReg ? Value::of(Value::Number) : Value();
}

Value Machine::returnAddress(const State &S) const {
  return Arch.callsPush() ? loadStack(S, S.Regs[SP])
                          : S.Regs[Arch.LinkRegister];
}

bool Machine::hasFrame(const State &S) const {
  const Value &Top = S.Regs[SP], &Frame = S.Regs[FP];
  if (Frame.Is == Value::Reloaded)
    return false;
  if (!S.isLost() && !Frame.isCallerFrame())
    return true;
  Value::Kind Link = returnAddress(S).Is;
  if (Top.Base != EntryBase)
    return Top.origin() == Origin::OwnStack && Link != Value::Reloaded &&
           Link != Value::ReturnAddress;
  return Top.Offset < 0 && Link != Value::ReturnAddress;
}

Value Machine::constant(int64_t N, bool IsAddress) const {
  if (IsAddress ||
      (Binary.HasFixedAddress && N && Binary.sectionAt(Arch.wrap(N))))
    return Value::of(Value::Address, Arch.wrap(N));
  return Value::of(Value::Number, SignExtend64(N, 8 * Arch.WordBytes));
}

static Value shifted(Value V, unsigned Shift) {
  if (!Shift)
    return V;
  if (V.Is != Value::Number && V.Is != Value::Index && V.Is != Value::Entry)
    V = Value::of(Value::Index);
  V.Offset = uint64_t(V.Offset) << Shift;
  if (V.Is != Value::Number)
    V.Shift += Shift;
  return V.Shift < 16 ? V : Value();
}

Value Machine::sum(Value A, Value B) const {
  if (A.isConstant() && B.isConstant())
    return constant(A.plus(B.Offset).Offset,
                    A.Is == Value::Address || B.Is == Value::Address);
  if (A.isConstant() || B.isStack())
    std::swap(A, B);
  if (B.Is == Value::Number && !B.Offset)
    return A;
  if (!B.isConstant())
    return A.isStack() ? someStack(A.origin()) : Value();
  switch (A.Is) {
  case Value::SomeStack:
    return A;
  case Value::Stack:
  case Value::CallerFrame:
  case Value::Element:
  case Value::Entry:
    return A.plus(B.Offset);
  default:
    if (B.Is != Value::Address)
      return {};
    return {Value::Element, A.Shift, A.Count, 0, B.Offset};
  }
}

Value Machine::add(const State &S, const Operation &Op) const {
  Value A = read(S, Op.A);
  if (Op.B != NoReg) {
    Value B = read(S, Op.B);
    // An index that is known on one path only would select one case only.
    if (Op.What == Operation::Index) {
      if (B.Is == Value::Number)
        B = Value();
      if (A.Is == Value::Number && Op.A != NoReg)
        A = Value();
    }
    A = sum(A, shifted(B, Op.Shift));
  }
  return Op.Imm ? sum(A, constant(Op.Imm)) : A;
}

uint32_t Machine::intern(Table T) {
  auto &Known = TablesAt[T.Address];
  for (uint32_t Id : Known)
    if (Tables[Id].Stride == T.Stride && Tables[Id].Bytes == T.Bytes &&
        Tables[Id].Signed == T.Signed)
      return Id;
  Known.push_back(Tables.size());
  Tables.push_back(T);
  return Known.back();
}

bool Machine::startsTable(uint64_t Address) const {
  return TablesAt.contains(Address);
}

Value Machine::extend(Value V, unsigned Bytes, bool Signed) {
  if (Bytes >= Arch.WordBytes || V.Is == Value::Index)
    return V;
  if (V.isConstant()) {
    uint64_t Low = V.Offset & maskTrailingOnes<uint64_t>(8 * Bytes);
    int64_t Wide = Signed ? SignExtend64(Low, 8 * Bytes) : Low;
    return Wide == V.Offset ? V : constant(Wide);
  }
  if (V.Is != Value::Entry || Bytes < table(V).Bytes)
    return {};
  if (Table T = table(V); Bytes == T.Bytes && !V.Offset && !V.Shift) {
    T.Signed = Signed;
    V.Base = intern(T);
  }
  return V;
}

Value Machine::loadStack(const State &S, Value Where) const {
  if (const Value *Known = S.load(Where))
    return *Known;
  // This may be a word that was stored relative to another base.
  if (Where.Base != EntryBase && Where.origin() == Origin::OwnStack)
    return Value::of(Value::Reloaded, Where.Offset, Where.Base);
  return {};
}

Value Machine::load(const State &S, Value Where, unsigned Bytes, bool Signed,
                    Effects &Did) {
  if (Where.Is == Value::Stack)
    return Bytes == Arch.WordBytes ? loadStack(S, Where) : Value();
  // An entry of one table can be the index into the next.
  if (Where.Is == Value::Entry)
    Where = {Value::Element, Where.Shift, 0, 0, Where.Offset};
  if (Where.Is != Value::Address && Where.Is != Value::Element)
    return {};
  uint64_t Address = Arch.wrap(Where.Offset);
  const Section *In = Binary.sectionAt(Address);
  if (!In || !Address)
    return {};
  if (Where.Is == Value::Element) {
    if (Bytes > Arch.WordBytes)
      return {};
    uint32_t Stride = std::max(1U << Where.Shift, Bytes);
    return {Value::Entry, 0, Where.Count,
            intern({Address, Stride, uint8_t(Bytes), Signed}), 0};
  }
  if (In->Holds == Section::Code) {
    bool Continues = Did.Literal.End == Address;
    Did.Literal = {Continues ? Did.Literal.Begin : Address, Address + Bytes};
  }
  std::optional<uint64_t> Stored =
      In->Writable ? std::nullopt : Binary.read(Address, Bytes);
  if (!Stored)
    return {};
  return constant(Signed ? SignExtend64(*Stored, 8 * Bytes) : *Stored);
}

void Machine::noteData(const State &S, Value Where, unsigned Bytes,
                       StackStore &Stored) const {
  if (!Stored.Bytes)
    Stored.Where = Where;
  Stored.Bytes += Bytes;
  for (const Slot &Word : S.Slots) {
    int64_t Distance = uint64_t(Word.Where.Offset) - Where.Offset;
    if (!Word.Holds.isPartOfRecord() || Word.Where.Base != Where.Base ||
        Distance <= -int64_t(Arch.WordBytes) || Distance >= Bytes)
      continue;
    // Code that moves a record on purpose has a copy in hand.
    bool HasCopy = count_if(S.Slots, [&](const Slot &Other) {
                     return Other.Holds == Word.Holds;
                   }) > 1;
    for (Reg R = 0; R < Temp0; ++R)
      HasCopy |= R != Arch.LinkRegister && S.Regs[R] == Word.Holds;
    Stored.DestroysRecord |= !HasCopy;
  }
  if (!Stored.DestroysRecord)
    return;
  for (const Slot &Word : S.Slots)
    if (Word.Holds.isPartOfRecord() && Word.Where.Base == Where.Base)
      Stored.PastLocals = std::max<int64_t>(
          Stored.PastLocals, uint64_t(Stored.Where.Offset) - Word.Where.Offset);
}

void Machine::store(State &S, Value Where, unsigned Bytes, Value What,
                    Effects &Did) const {
  if (Where.Is == Value::CallerFrame)
    for (int8_t Word :
         {Layout.previous_fp_offset, Layout.return_address_offset})
      Did.WroteCallerRecord |= Where.Offset < Word + Layout.word_bytes &&
                               Where.Offset > Word - int(Bytes);
  if (Where.Is != Value::Stack)
    return;
  if (!What.isPartOfRecord())
    noteData(S, Where, Bytes, Did.StoredData);
  S.store(Where, Bytes, What, Arch.WordBytes);
  Did.TouchedFrame = true;
  Did.SavedCallerFrame |= What.isCallerFrame();
  if (What.Is == Value::SpentLink)
    Did.SavedLinkOf = What.Base;
}

void Machine::write(State &S, Reg R, Value V, NodeId At, Effects &Did) const {
  if (R >= NumRegs)
    return;
  Did.TouchedFrame |= R == SP || R == FP;
  if (R == S.Compared)
    S.Compared = NoReg;
  if (V.Is == Value::Address && R < Temp0)
    Did.TookAddress = V.Offset;
  if (R != SP || V.Is == Value::Stack) {
    S.Regs[R] = V;
    return;
  }
  Origin From = V.Is == Value::SomeStack     ? V.origin()
                : V.Is == Value::CallerFrame ? Origin::FrameRegister
                                             : Origin::Elsewhere;
  S.rebase(SP, baseAfter(At, From));
}

Effects Machine::run(State &S, ArrayRef<Operation> Operations, NodeId At,
                     bool SkipsStores) {
  Effects Did;
  for (const Operation &Op : Operations) {
    Value A = read(S, Op.A), Result;
    switch (Op.What) {
    case Operation::Add:
    case Operation::Index:
      Result = add(S, Op);
      break;
    case Operation::Subtract:
      if (Value B = shifted(read(S, Op.B), Op.Shift); B.isConstant())
        Result = sum(A, Value::of(Value::Number, -uint64_t(B.Offset)));
      else if (A.isStack() && !B.isStack())
        Result = someStack(A.origin());
      break;
    case Operation::Address:
      Result = constant(Op.Imm, /*IsAddress=*/true);
      break;
    case Operation::Mask:
      if (A.isStack() && Op.Imm < 0)
        Result = someStack(A.origin());
      break;
    case Operation::Insert:
      if (A.isConstant())
        Result = constant((A.Offset & ~(uint64_t(0xffff) << Op.Shift)) |
                          uint64_t(Op.Imm) << Op.Shift);
      break;
    case Operation::Extend:
      Result = extend(A, Op.Bytes, Op.Signed);
      break;
    case Operation::Load:
      Result = load(S, Op.Imm ? sum(A, constant(Op.Imm)) : A, Op.Bytes,
                    Op.Signed, Did);
      break;
    case Operation::Store:
      if (!SkipsStores)
        store(S, A.plus(Op.Imm), Op.Bytes, read(S, Op.B), Did);
      else if (A.Is == Value::Stack)
        noteData(S, A.plus(Op.Imm), Op.Bytes, Did.StoredData);
      continue;
    case Operation::Forget:
      // Loads and moves are all modelled, so what is left is arithmetic.
      if (Op.Dst == SP)
        Result = someStack(S.Regs[SP].origin());
      break;
    case Operation::Compare:
      S.Compared = Op.A < Temp0 && uint64_t(Op.Imm) < 0xffff ? Op.A : NoReg;
      S.Limit = Op.Imm;
      continue;
    }
    write(S, Op.Dst, Result, At, Did);
  }
  return Did;
}

void Machine::returnFromCall(State &S, NodeId At) const {
  S.forgetBelow(S.Regs[SP].plus(-SparedBytes));
  S.Compared = NoReg;
  // The callee may redirect a pointer to a local, as a small vector's is when
  // it grows. It leaves records, and saved pointers to them, alone.
  for (Slot &Word : S.Slots)
    if (Word.Holds.Is == Value::Stack && Word.Holds != S.Regs[FP] &&
        !any_of(S.Slots, [&](const Slot &Link) {
          return Link.Holds.isCallerFrame() &&
                 Link.Where == Word.Holds.plus(Layout.previous_fp_offset);
        }))
      Word.Holds = someStack(Word.Holds.origin());
  for (uint32_t Left = Arch.CallerSavedRegisters; Left; Left &= Left - 1) {
    // Code that keeps one of these in a scratch register knows its callee.
    Reg R = countr_zero(Left);
    Value &V = S.Regs[R];
    if (V.Is != Value::ReturnAddress &&
        (V.Is != Value::Address || Arch.ResultRegisters >> R & 1))
      V = Value();
  }
  if (!Arch.callsPush())
    S.Regs[Arch.LinkRegister] = Value::of(Value::SpentLink, 0, At);
}

} // namespace fpchain::check
