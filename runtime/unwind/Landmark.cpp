#include "unwind/Landmark.h"

namespace fpchain::unwind {

static unsigned hexByte(const char *Digits) {
  auto Value = [](char Digit) {
    return Digit - (Digit > '9' ? 'a' - 10 : '0');
  };
  return Value(Digits[0]) << 4 | Value(Digits[1]);
}

static bool matches(const char *Pattern, Cursor C) {
  for (;; Pattern += 3) {
    uint8_t Byte = C.byte();
    if (!C.ok() || (*Pattern != '?' && Byte != hexByte(Pattern)))
      return false;
    if (!Pattern[2])
      return true;
  }
}

Rule findLandmark(const Machine &M, Bytes Code, Site S) {
  for (const Landmark *L = M.Landmarks; L->Pattern; ++L) {
    Word Address = L->What == Rule::Trusted ? S.instruction(M) : S.address(M);
    for (Word Into = L->First; Into <= L->Last; ++Into)
      if (matches(L->Pattern, Cursor(Code, Address - Into)))
        return {L->What, L->ContextOffset};
  }
  return Rule::Missing;
}

} // namespace fpchain::unwind
