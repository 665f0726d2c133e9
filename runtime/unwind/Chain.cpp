#include "unwind/Chain.h"
#include "formats/EhFrame.h"

#include <elf.h>

namespace fpchain::unwind {

/// Linkers put code before writable data, and BOLT appends its own.
static bool hasAppendedCode(const Elf &Image) {
  uint32_t Earlier = 0;
  for (unsigned I = 0; I < Image.segmentCount(); ++I) {
    Segment S = Image.segment(I);
    if (S.Type != PT_LOAD)
      continue;
    if ((S.Flags & PF_X) && (Earlier & PF_X) && (Earlier & PF_W))
      return true;
    Earlier |= S.Flags;
  }
  return false;
}

/// BOLT moves functions and rewrites .eh_frame, but not the code table, and
/// patchelf may move the note away from it. One entry is tried as a sample.
[[gnu::noinline]] static CodeTable currentTable(const Machine &M,
                                                const Elf &Image) {
  CodeTable Table = CodeTable::of(Image);
  if (!Table.size() || hasAppendedCode(Image))
    return CodeTable();
  Span Code = Table[Table.size() / 2].Code;
  bool Moved = EhFrame(M, Image).isInsideFunction(Code.Begin);
  return Moved || Image.codeAt(Code.Begin).empty() ? CodeTable() : Table;
}

Chain::Chain(const Machine &M, const Module &Mod)
    : M(M), Table(currentTable(M, Mod.Image)), Code(Mod.readableCode()) {}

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
