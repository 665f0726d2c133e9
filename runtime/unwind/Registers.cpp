// Steps over one frame with every register. FastPath does the same for
// the common shapes, with three.
#include "unwind/Registers.h"

namespace fpchain::unwind {

static Outcome locate(const FrameRules &Rules, Location Where, const Word *Cfa,
                      const Registers &R, Memory &Stack, Word &Value) {
  switch (Where.How) {
  case Location::CfaPlus:
  case Location::AtCfaPlus:
    if (!Cfa)
      return Outcome::Corrupt;
    Value = *Cfa + Where.Offset;
    break;
  case Location::RegisterPlus:
  case Location::AtRegisterPlus:
    if (!R.has(Where.Register))
      return Outcome::MissingRegister;
    Value = R.Values[Where.Register] + Where.Offset;
    break;
  case Location::Expression:
  case Location::AtExpression: {
    Cursor C(Rules.Table, Rules.Table.Begin + Where.Offset);
    Outcome Result =
        evaluate(Rules.File, C.take(C.uleb()), Cfa, R, Stack, Value);
    if (Result != Outcome::Done)
      return Result;
    break;
  }
  default:
    return Outcome::Corrupt;
  }
  bool Indirect = Where.How == Location::AtCfaPlus ||
                  Where.How == Location::AtRegisterPlus ||
                  Where.How == Location::AtExpression;
  Value = Rules.File.wrap(Value);
  return !Indirect || Stack.read(Value, Rules.File.WordBytes, Value)
             ? Outcome::Done
             : Outcome::Corrupt;
}

Outcome applyRules(const FrameRules &Rules, Registers &R, Memory &Stack,
                   uint64_t Wanted) {
  const RegisterFile &File = Rules.File;
  Wanted |= uint64_t(1) << Rules.ReturnColumn | uint64_t(1) << File.Sp;
  Word Cfa;
  Outcome Result = locate(Rules, Rules.Cfa, nullptr, R, Stack, Cfa);
  if (Result != Outcome::Done)
    return Result;

  Registers Caller;
  for (unsigned I = 0; I < File.Columns; ++I) {
    if (!(Wanted >> I & 1))
      continue;
    Location Where = Rules.Columns[I];
    if (Where.How == Location::Unchanged && I == File.Sp)
      Where = {Location::CfaPlus, 0, 0};
    else if (Where.How == Location::Unchanged && I != File.Pc)
      Where = {Location::RegisterPlus, static_cast<uint8_t>(I), 0};
    Word Value;
    Result = locate(Rules, Where, &Cfa, R, Stack, Value);
    if (Result == Outcome::Done)
      Caller.set(I, Value);
    else if (I == Rules.ReturnColumn || I == File.Sp)
      return Result;
  }

  Word Pc = File.StripSignature(Caller.Values[Rules.ReturnColumn]);
  // The call overwrote what the caller had in its link register.
  if (!Rules.IsSignalFrame)
    Caller.Known &= ~(uint64_t(1) << Rules.ReturnColumn);
  Caller.set(File.Pc, Pc);
  R.Known = 0;
  R.FaultedAtPc = false;
  for (unsigned I = 0; I < File.Columns; ++I)
    if (Caller.has(I))
      R.set(I, Caller.Values[I]);
  return Outcome::Done;
}

} // namespace fpchain::unwind
