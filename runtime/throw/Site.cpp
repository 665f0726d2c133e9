// Reduces a call site's unwind rules and its entry in the LSDA to a Site.
// Whatever does not fit exactly is Unusual.
#include "throw/Site.h"
#include "throw/Lsda.h"
#include "throw/System.h"

namespace fpchain::throwing {

template <class Narrow> static bool narrow(intptr_t Value, Narrow &Result) {
  Result = static_cast<Narrow>(Value);
  return Result == Value;
}

static bool packRules(const FrameRules &Rules, Site &S) {
  Location Cfa = Rules.Cfa;
  if (Rules.IsSignalFrame || Rules.ReturnColumn != Native.ReturnColumn ||
      Cfa.How != Location::RegisterPlus ||
      (Cfa.Register != Native.Sp && Cfa.Register != Native.Fp))
    return false;

  // As in libgcc, a landing pad gets back only what the C convention preserves,
  // whatever else a frame has saved.
  constexpr uint64_t Restored = Native.CalleeSaved | uint64_t(1)
                                                         << Native.ReturnColumn;
  intptr_t Lowest = 0;
  for (unsigned I = 0; I < Native.Columns; ++I) {
    Location Where = Rules.Columns[I];
    if (Where.How == Location::Unchanged)
      continue;
    if (Where.How != Location::AtCfaPlus || I == Native.Sp ||
        (Native.DwarfVg && I == Native.vgColumn()))
      return false;
    if ((Restored >> I & 1) && Where.Offset < Lowest)
      Lowest = Where.Offset;
  }

  bool Fits = narrow(Lowest - Native.WordBytes, S.SlotsOffset);
  auto SlotOf = [&](unsigned Column) {
    uint8_t Slot = 0;
    if (Location Where = Rules.Columns[Column];
        Where.How == Location::AtCfaPlus) {
      intptr_t Distance = intptr_t(Where.Offset) - S.SlotsOffset;
      Fits &= Distance % Native.WordBytes == 0 &&
              narrow(Distance / Native.WordBytes, Slot);
    }
    return Slot;
  };
  S.FpSlot = SlotOf(Native.Fp);
  S.ReturnSlot = SlotOf(Native.ReturnColumn);
  uint8_t *Slot = S.Slots;
  for (uint64_t Left = SavedColumns; Left; Left &= Left - 1, ++Slot) {
    *Slot = SlotOf(__builtin_ctzll(Left));
    S.Saves |= *Slot != 0;
  }

  auto IsAt = [&](unsigned Column, int FromFp) {
    return intptr_t(Cfa.Offset) + Rules.Columns[Column].Offset == FromFp;
  };
  bool HasRecord = S.FpSlot && IsAt(Native.Fp, Native.PreviousFpOffset) &&
                   IsAt(Native.ReturnColumn, Native.ReturnAddressOffset);
  S.CfaOffset = Cfa.Offset;
  S.CfaBase = Cfa.Register == Native.Sp ? Site::FromSp
              : HasRecord               ? Site::FromRecord
                                        : Site::FromFp;
  return Fits && S.ReturnSlot && Rules.ArgsSize % Native.WordBytes == 0 &&
         narrow(intptr_t(Rules.ArgsSize / Native.WordBytes), S.ArgumentWords);
}

static Site::Kind classify(const Elf &Image, Site &S) {
  Word Call = S.Pc - 1, RowEnd;
  // A reference to all of Native would need the scanner's decoder.
  static constexpr RegisterFile File = Native;
  EhFrame Table(File, Image);
  Fde Entry;
  FrameRules Rules(File);
  if (Table.find(Call, Entry) != Lookup::Found ||
      Table.run(Entry, Call, Rules, RowEnd) != Lookup::Found ||
      !packRules(Rules, S))
    return Site::Unusual;

  // The reader gives null for a pointer whose encoding it cannot resolve.
  bool MayHaveLsda = Entry.LsdaEncoding != lsda::Omitted;
  if (!Entry.Personality)
    return MayHaveLsda ? Site::Unusual : Site::Nothing;
  Word Personality = Entry.PersonalityIsIndirect ? load<Word>(Entry.Personality)
                                                 : Entry.Personality;
  if (Personality != addressOf(personality) ||
      (MayHaveLsda && !lsda::isDirect(Entry.LsdaEncoding)))
    return Site::Unusual;
  if (!Entry.Lsda)
    return Site::Nothing;

  lsda::CallSite Found;
  if (!lsda::findCallSite(Table,
                          Cursor(Image.segmentAt(Entry.Lsda), Entry.Lsda),
                          Entry.Code.Begin, Call, Found))
    return Site::Unusual;
  if (!Found.LandingPad)
    return Site::Nothing;
  if (!narrow(intptr_t(Found.LandingPad - S.Pc), S.LandingPad))
    return Site::Unusual;
  if (!Found.Action)
    return Site::Cleanup;
  return narrow(intptr_t(Entry.Lsda - S.Pc), S.Lsda) &&
                 narrow(intptr_t(Found.Action - Entry.Lsda), S.Action)
             ? Site::Actions
             : Site::Unusual;
}

bool describeSite(Word Pc, Site &Result) {
  Result = {};
  Result.Pc = Pc;
  Elf Image;
  Identity Id;
  if (!findModule(Pc - 1, Image, Id))
    return false;
  Result.Salt = Id.Salt;
  Result.IdOffset = Id.IdOffset;
  Result.What = classify(Image, Result);
  return true;
}

} // namespace fpchain::throwing
