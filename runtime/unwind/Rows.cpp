#include "unwind/Rows.h"

namespace fpchain::unwind {

bool Rows::nextOfEhFrame(Row &R) {
  for (;;) {
    if (!Rest.empty()) {
      R.Code.Begin = Rest.Begin;
      if (Dwarf.run(Entry, Rest.Begin, R.Rules, R.Code.End, &Mark) ==
          Lookup::Found) {
        Rest.Begin = R.Code.End;
        return true;
      }
      Damaged = true;
    }
    Mark.Next = 0;
    Word Before = DwarfPosition;
    Lookup Result = Dwarf.next(DwarfPosition, Entry);
    Rest = Result == Lookup::Found ? Entry.Code : Span();
    Damaged |= Result == Lookup::Damaged;
    if (DwarfPosition == Before)
      return false;
  }
}

bool Rows::nextOfEhabi(Row &R) {
  while (M.HasEhabi && ArmPosition < Arm.size()) {
    R.Code = Arm.codeOf(ArmPosition);
    Lookup Result = Arm.read(ArmPosition++, R.Rules);
    Damaged |= Result == Lookup::Damaged;
    if (Result == Lookup::Found && !R.Code.empty())
      return true;
  }
  return false;
}

bool Rows::next(Row &R) {
  R.OnlyAtCalls = !nextOfEhFrame(R);
  if (R.OnlyAtCalls && !nextOfEhabi(R))
    return false;
  R.Simple = compress(M, R.Rules);
  return true;
}

} // namespace fpchain::unwind
