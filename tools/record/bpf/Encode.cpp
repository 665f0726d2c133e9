#include "record/bpf/Encode.h"

#include "unwind/Describe.h"

namespace fpchain::record::bpf {

using formats::Cursor;
using formats::FrameRules;
using formats::Location;
using unwind::Rule;

constexpr int WordBytes = 8;
constexpr BpfPlace Nowhere = {BpfNowhere, 0, 0, 0};

static Cursor expressionOf(const FrameRules &Rules, Location Where) {
  Cursor C(Rules.Table, Rules.Table.Begin + Where.Offset);
  return C.take(C.uleb());
}

/// Knows DW_OP_breg, then perhaps DW_OP_deref, then perhaps DW_OP_plus_uconst.
/// Realigned frames and hand-written assembly need no more.
static BpfPlace parse(Cursor C) {
  constexpr uint8_t Breg0 = 0x70, Regx = 0x90, Deref = 0x06, PlusUconst = 0x23;
  uint8_t Op = C.byte();
  if (Op < Breg0 || Op >= Regx)
    return Nowhere;
  BpfPlace Place = {uint16_t(Op - Breg0), 0, int32_t(C.sleb()), 0};
  Op = C.done() ? 0 : C.byte();
  if ((Place.Loads = Op == Deref))
    Op = C.done() ? 0 : C.byte();
  if (Op == PlusUconst)
    Place.Addend = int32_t(C.uleb());
  return C.ok() && C.done() && (!Op || Op == PlusUconst) ? Place : Nowhere;
}

static BpfPlace placeOf(const FrameRules &Rules, Location Where,
                        BpfPlace IfUnchanged) {
  switch (Where.How) {
  case Location::Unchanged:
    return IfUnchanged;
  case Location::CfaPlus:
  case Location::AtCfaPlus:
    return {BpfFromCfa, Where.How == Location::AtCfaPlus, Where.Offset, 0};
  case Location::RegisterPlus:
  case Location::AtRegisterPlus:
    return {Where.Register, Where.How == Location::AtRegisterPlus, Where.Offset,
            0};
  case Location::Expression:
    return parse(expressionOf(Rules, Where));
  case Location::AtExpression: {
    BpfPlace Address = parse(expressionOf(Rules, Where));
    if (Address.Loads)
      return Nowhere;
    return {Address.From, true, Address.Offset + Address.Addend, 0};
  }
  default:
    return Nowhere;
  }
}

bool variesWithPc(const FrameRules &Rules) {
  return Rules.Cfa.How == Location::Expression &&
         placeOf(Rules, Rules.Cfa, Nowhere).From == BpfNowhere;
}

/// The CFA as an offset from sp, if its expression needs only sp and the pc.
static std::optional<int32_t> offsetAt(const FrameRules &Rules, Word Pc) {
  constexpr Word AnySp = 1 << 30, MaxOffset = 1 << 12;
  unwind::Registers Known;
  Known.set(Rules.File.Sp, AnySp);
  Known.set(Rules.File.Pc, Pc);
  unwind::Memory None{formats::Bytes()};
  Word Cfa;
  if (unwind::evaluate(Rules.File, expressionOf(Rules, Rules.Cfa), nullptr,
                       Known, None, Cfa) != unwind::Outcome::Done ||
      Cfa - AnySp > MaxOffset)
    return std::nullopt;
  return Cfa - AnySp;
}

static BpfRule encodeComplex(const FrameRules &Rules, ComplexRules &Complex) {
  const Target &T = hostTarget();
  auto Column = [&](unsigned Index) {
    return placeOf(Rules, Rules.Columns[Index], {uint16_t(Index), 0, 0, 0});
  };
  BpfComplexRule R = {
      placeOf(Rules, Rules.Cfa, Nowhere),
      Column(Rules.ReturnColumn),
      placeOf(Rules, Rules.Columns[T.M.Sp], {BpfFromCfa, 0, 0, 0}),
      Column(T.M.Fp),
      Column(T.Base),
      Rules.IsSignalFrame};
  if (R.Cfa.From == BpfNowhere || R.Return.From == BpfNowhere)
    return bpfRule(BpfUndescribed, 0, 0, 0);
  Complex.push_back(R);
  return bpfRule(BpfComplex, int(Complex.size() - 1), 0, 0);
}

/// Nothing if a slot is out of reach.
static std::optional<BpfRule> encodeSimple(Rule Simple,
                                           const FrameRules &Rules) {
  const Target &T = hostTarget();
  // Compilers do not say when an epilogue has popped a register.
  auto Slot = [&](int32_t Offset) {
    bool IsPopped = Simple.kind() != Rule::FromFp &&
                    Simple.offset() + Offset < -T.M.RedZoneBytes;
    return IsPopped ? 0 : Offset % WordBytes ? INT32_MAX : -Offset / WordBytes;
  };
  int32_t Return = Slot(Simple.returnSlot()), Fp = Slot(Simple.fpSlot());
  if (Return > BpfMaxSlot || Fp > BpfMaxSlot)
    return std::nullopt;
  BpfRule R = bpfRule(Simple.kind() == Rule::FromFp ? BpfFromFp
                      : Return                      ? BpfFromSp
                                                    : BpfLeaf,
                      Simple.offset(), Return, Fp);
  Location Base = Rules.Columns[T.Base];
  if (Base.How != Location::Unchanged)
    R.Is.BaseSlot = Base.How == Location::AtCfaPlus && Base.Offset < 0
                        ? std::min<int32_t>(Slot(Base.Offset), BpfBaseIsLost)
                        : BpfBaseIsLost;
  return R;
}

BpfRule encode(Rule Simple, const FrameRules &Rules, Word Pc,
               ComplexRules &Complex) {
  switch (Simple.kind()) {
  case Rule::FromSp:
  case Rule::FromFp:
  case Rule::Leaf:
  case Rule::Guessed:
    if (std::optional<BpfRule> R = encodeSimple(Simple, Rules))
      return *R;
    return encodeComplex(Rules, Complex);
  case Rule::Complex:
    if (std::optional<int32_t> Offset =
            variesWithPc(Rules) ? offsetAt(Rules, Pc) : std::nullopt) {
      FrameRules Here = Rules;
      Here.Cfa = {Location::RegisterPlus, Rules.File.Sp, *Offset};
      return encode(unwind::compress(hostTarget().M, Here), Here, Pc, Complex);
    }
    return encodeComplex(Rules, Complex);
  case Rule::SignalReturn:
    return bpfRule(BpfSignalReturn, Simple.offset(), 0, 0);
  case Rule::FiberStart:
    return bpfRule(BpfFiberStart, 0, 0, 0);
  case Rule::Outermost:
    return bpfRule(BpfOutermost, 0, 0, 0);
  default:
    return bpfRule(BpfUndescribed, 0, 0, 0);
  }
}

} // namespace fpchain::record::bpf
