#include "unwind/Chain.h"

namespace fpchain::unwind {

Chain::Chain(const Machine &M, const Module &Mod)
    : M(M), Table(CodeTable::of(Mod.Image)), Code(Mod.readableCode()) {}

bool Chain::linksRecord(CodeEntry Entry) const {
  return Entry.isKnown() && Entry.Layout == M.Layout &&
         (Entry.Frames == FPCHAIN_FRAMES_ALL ||
          Entry.Frames == FPCHAIN_FRAMES_CALLS) &&
         !(Entry.Flags & FPCHAIN_CODE_ASM_CLOBBER);
}

bool Chain::linksRecordAt(Word Address) const {
  Word N = Table.countUpTo(Address);
  return N && Table[N - 1].Code.contains(Address) && linksRecord(Table[N - 1]);
}

uint32_t Chain::cellsOf(Word Block) const {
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

  Word Next = Table.countUpTo(Block - 1);
  Word Covered = 0;
  for (Next -= Next != 0; Next < Table.size() && Covered < Block + BlockBytes;
       ++Next) {
    Span Function = Table[Next].Code;
    if (Function.Begin < Covered)
      Function.Begin = Covered; // folded functions share their code
    if (!linksRecord(Table[Next]) || Function.empty()) {
      if (Function.Begin >= Block + BlockBytes)
        break;
      continue;
    }
    Span Gap{Covered, Function.Begin};
    if (!Gap.empty() && (Gap.size() >= MaxPaddingBytes ||
                         !Code.contains(Gap.Begin, Gap.size()) ||
                         !M.IsPadding(Code.slice(Gap.Begin, Gap.size()))))
      Exclude(Gap.Begin + 1, Gap.End);
    Covered = Function.End;
  }
  Exclude(Covered + 1, Block + BlockBytes);
  return Cells;
}

} // namespace fpchain::unwind
