#include "walk/CodeTable.h"
#include "walk/Arch.h"
#include "walk/Cache.h"

namespace fpchain::walk {

CodeTable::CodeTable(const Object &O) {
  if (O.segmentAt(O.Code.Begin).contains(O.Code.Begin, O.Code.size()))
    Code = O.Code;
  Span Note = O.note(FPCHAIN_NOTE_NAME, FPCHAIN_ABI_VERSION);
  if (Note.size() < sizeof(fpchain_note))
    return;
  auto Bounds = load<fpchain_note>(Note.Begin);
  Entries = Note.Begin + offsetof(fpchain_note, begin) + Bounds.begin;
  Word End = Note.Begin + offsetof(fpchain_note, end) + Bounds.end;
  if (O.segmentAt(Entries).contains(Entries, End - Entries))
    Count = (End - Entries) / sizeof(fpchain_code);
}

Span CodeTable::codeOf(Word Index) const {
  Word At = Entries + Index * sizeof(fpchain_code);
  auto Entry = load<fpchain_code>(At);
  return {At + Entry.start, At + Entry.start + Entry.size};
}

bool CodeTable::linksRecord(Word Index) const {
  auto Entry = load<fpchain_code>(Entries + Index * sizeof(fpchain_code));
  return Entry.version == FPCHAIN_ABI_VERSION && Entry.layout == arch::Layout &&
         (Entry.frames == FPCHAIN_FRAMES_ALL ||
          Entry.frames == FPCHAIN_FRAMES_CALLS) &&
         !(Entry.flags & FPCHAIN_CODE_ASM_CLOBBER);
}

Word CodeTable::countUpTo(Word Address) const {
  Word Low = 0;
  for (Word High = Count; Low < High;) {
    Word Middle = Low + (High - Low) / 2;
    if (codeOf(Middle).Begin <= Address)
      Low = Middle + 1;
    else
      High = Middle;
  }
  return Low;
}

bool CodeTable::linksRecordAt(Word Address) const {
  Word N = countUpTo(Address);
  return N && codeOf(N - 1).contains(Address) && linksRecord(N - 1);
}

uint32_t CodeTable::cellsOf(Word Block) const {
  constexpr Word BlockBytes = 1 << ChainMap::BlockShift;
  constexpr Word MaxPaddingBytes = 64;
  uint32_t Cells = ~0U;
  // Takes the first and the last return address of calls in foreign code.
  auto Exclude = [&](Word Begin, Word End) {
    Word First = Begin > Block ? Begin - Block : 0;
    Word Last = End - Block < BlockBytes ? End - Block : BlockBytes - 1;
    if (End >= Block && First <= Last)
      Cells &= ~((2U << (Last >> ChainMap::CellShift)) -
                 (1U << (First >> ChainMap::CellShift)));
  };

  Word Next = countUpTo(Block - 1);
  Word Covered = 0;
  for (Next -= Next != 0; Next < Count && Covered < Block + BlockBytes;
       ++Next) {
    Span Function = codeOf(Next);
    if (Function.Begin < Covered)
      Function.Begin = Covered; // folded functions share their code
    if (!linksRecord(Next) || Function.empty()) {
      if (Function.Begin >= Block + BlockBytes)
        break;
      continue;
    }
    Span Gap{Covered, Function.Begin};
    if (!Gap.empty() &&
        (Gap.size() >= MaxPaddingBytes ||
         !Code.contains(Gap.Begin, Gap.size()) || !arch::isPadding(Gap)))
      Exclude(Gap.Begin + 1, Gap.End);
    Covered = Function.End;
  }
  Exclude(Covered + 1, Block + BlockBytes);
  return Cells;
}

} // namespace fpchain::walk
