#include "check/flow/State.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace fpchain::check {

/// Bounds the cost of copying and joining states.
constexpr size_t MaxSlots = 24;

const Value *State::load(Value Where) const {
  for (const Slot &S : Slots)
    if (S.Where == Where)
      return &S.Holds;
  return nullptr;
}

void State::store(Value Where, unsigned Bytes, Value What, unsigned WordBytes) {
  erase_if(Slots, [&](const Slot &S) {
    int64_t Distance = uint64_t(S.Where.Offset) - Where.Offset;
    return S.Where.Base == Where.Base && Distance > -int64_t(WordBytes) &&
           Distance < int64_t(Bytes);
  });
  if (Bytes != WordBytes || What.Is == Value::Unknown ||
      What.Is == Value::Number || What.Is == Value::SpentLink)
    return;
  if (Slots.size() == MaxSlots) {
    // The oldest are kept: a prologue's saves are needed last.
    auto Newest = find_if(reverse(Slots), [](const Slot &S) {
      return !S.Holds.isPartOfRecord();
    });
    Slots.erase(Newest == Slots.rend() ? &Slots.back() : &*Newest);
  }
  Slots.push_back({Where, What});
}

void State::forgetBelow(Value Where) {
  erase_if(Slots, [&](const Slot &S) {
    return S.Where.Base == Where.Base && S.Where.Offset < Where.Offset;
  });
}

void State::rebase(Reg SP, StackBase Base) {
  auto IsStale = [&](const Value &V) {
    return (V.Is == Value::Stack || V.Is == Value::Reloaded) && V.Base == Base;
  };
  for (Value &V : Regs)
    if (IsStale(V))
      V = V.isStack() ? Value::of(Value::SomeStack, 0, Base & 3) : Value();
  erase_if(Slots,
           [&](const Slot &S) { return IsStale(S.Where) || IsStale(S.Holds); });
  Regs[SP] = Value::of(Value::Stack, 0, Base);
}

void State::assume(Condition C) {
  if (Compared == NoReg ||
      (C != Condition::UnsignedAtMost && C != Condition::UnsignedLess))
    return;
  Value &V = Regs[Compared];
  if (V.Is != Value::Unknown && V.Is != Value::Number && V.Is != Value::Index &&
      V.Is != Value::Entry)
    return;
  V = Value::of(Value::Index);
  V.Count = Limit + (C == Condition::UnsignedAtMost);
}

static Value common(Value A, Value B) {
  if (A.isStack() && B.isStack())
    return Value::of(Value::SomeStack, 0,
                     unsigned(std::max(A.origin(), B.origin())));
  uint16_t Count = A.Count && B.Count ? std::max(A.Count, B.Count) : 0;
  A.Count = B.Count = Count;
  return A == B ? A : Value();
}

bool State::join(const State &Other, Reg SP, NodeId At) {
  bool Changed = false;
  auto Widen = [&](Value &Mine, const Value &Theirs) {
    if (Mine.Is == Value::Unknown || Mine == Theirs)
      return;
    Value Both = common(Mine, Theirs);
    Changed |= Both != Mine;
    Mine = Both;
  };
  for (Reg R = 0; R < Temp0; ++R)
    if (R != SP)
      Widen(Regs[R], Other.Regs[R]);
  for (Slot &S : Slots) {
    const Value *Theirs = Other.load(S.Where);
    Widen(S.Holds, Theirs ? *Theirs : Value());
  }
  erase_if(Slots, [](const Slot &S) { return S.Holds.Is == Value::Unknown; });

  if (Regs[SP] != Other.Regs[SP]) {
    StackBase Base =
        baseBefore(At, std::max(Regs[SP].origin(), Other.Regs[SP].origin()));
    if (Regs[SP] != Value::of(Value::Stack, 0, Base)) {
      rebase(SP, Base);
      Changed = true;
    }
  }
  if (Compared != NoReg &&
      (Compared != Other.Compared || Limit != Other.Limit)) {
    Compared = NoReg;
    Changed = true;
  }
  return Changed;
}

} // namespace fpchain::check
