#include "unwind/Rule.h"

namespace fpchain::unwind {

static bool isSlot(Location L) {
  return L.How == Location::AtCfaPlus && L.Offset < 0 && L.Offset >= INT16_MIN;
}

Rule compress(const Machine &M, const FrameRules &Rules) {
  Location Cfa = Rules.Cfa, Fp = Rules.Columns[M.Fp];
  Location Return = Rules.Columns[Rules.ReturnColumn];
  if (Return.How == Location::Undefined)
    return Rule::Outermost;
  if (Rules.IsSignalFrame || Cfa.How != Location::RegisterPlus ||
      (Cfa.Register != M.Sp && Cfa.Register != M.Fp) ||
      Cfa.Offset != signExtend(Cfa.Offset, 24) ||
      Rules.Columns[M.Sp].How != Location::Unchanged ||
      (Fp.How != Location::Unchanged && !isSlot(Fp)))
    return Rule::Complex;
  auto FpSlot = static_cast<int16_t>(isSlot(Fp) ? Fp.Offset : 0);
  // FastPath reads whole words that end at or below the CFA.
  if (FpSlot > -M.WordBytes && FpSlot)
    return Rule::Complex;
  if (isSlot(Return) && Return.Offset <= -M.WordBytes)
    return {Cfa.Register == M.Sp ? Rule::FromSp : Rule::FromFp, Cfa.Offset,
            static_cast<int16_t>(Return.Offset), FpSlot};
  if (M.hasLinkRegister() && Return.How == Location::Unchanged &&
      Rules.ReturnColumn == M.ReturnColumn && Cfa.Register == M.Sp)
    return {Rule::Leaf, Cfa.Offset, 0, FpSlot};
  return Rule::Complex;
}

Rule followRecord(const Machine &M, bool HasRules, FrameRules &Rules) {
  Location &Fp = Rules.Columns[M.Fp];
  if (!HasRules || !isSlot(Fp) || Fp.Offset > M.recordBegin() - M.recordEnd()) {
    Rules.reset(Location::Undefined);
    Fp = {Location::AtCfaPlus, 0, M.recordBegin() - M.recordEnd()};
  }
  int32_t ToCfa = M.PreviousFpOffset - Fp.Offset;
  Rules.Cfa = {Location::RegisterPlus, M.Fp, ToCfa};
  Rules.Columns[M.Sp] = {};
  Rules.ReturnColumn = M.ReturnColumn;
  Rules.Columns[M.ReturnColumn] = {Location::AtCfaPlus, 0,
                                   M.ReturnAddressOffset - ToCfa};
  return compress(M, Rules);
}

} // namespace fpchain::unwind
