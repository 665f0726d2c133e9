#include "unwind/Published.h"

#include <elf.h>

namespace fpchain::unwind {

Word findPublished(const Elf &Image) {
  Bytes Note = Image.note(FPCHAIN_PUBLISHED_NOTE, 1);
  if (Note.size() < sizeof(int32_t))
    return 0;
  const Word WordBytes = Image.is64() ? 8 : 4;
  const Word ToMark = FPCHAIN_WORD_OF(Published, Mark) * WordBytes;
  auto IsAt = [&](Bytes Data, Word Address) {
    return Cursor(Data, Address + ToMark).read<uint64_t>() ==
           Published::ItsMark;
  };
  if (Word Hint = Note.Begin + Note.at<int32_t>(Note.Begin);
      IsAt(Image.segmentAt(Hint), Hint))
    return Hint;
  for (unsigned I = 0; I < Image.segmentCount(); ++I) {
    Segment S = Image.segment(I);
    Bytes Data =
        S.Type == PT_LOAD && (S.Flags & PF_W) ? Image.contents(S) : Bytes();
    for (Word Offset = -Data.Begin % WordBytes; Offset < Data.size();
         Offset += WordBytes)
      if (IsAt(Data, Data.Begin + Offset))
        return Data.Begin + Offset;
  }
  return 0;
}

bool isRegistered(const Machine &M, Reader &Process, Word PublishedAt,
                  Word Pc) {
  Memory Data({}, &Process);
  auto Child = [&](Word Node, Word Index) {
    return Data.wordAt(Node, Index, M.WordBytes);
  };
  Word Root = Child(PublishedAt, FPCHAIN_WORD_OF(Published, RegistryRoot));
  Word Bits = Registry::find(Root, Pc, Child);
  return Bits && bit(Data.wordAt(Bits, 0, sizeof(uint32_t)), Pc % 32);
}

ThreadLinks readThreadLinks(const Machine &M, Reader &Process, Word PublishedAt,
                            Word ThreadPointer) {
  Memory Data({}, &Process);
  Word Offset = Data.wordAt(
      PublishedAt, FPCHAIN_WORD_OF(Published, LinksOffset), M.WordBytes);
  if (!Offset || !ThreadPointer)
    return {};
  Word Links = M.wrap(ThreadPointer + Offset);
  return {
      Data.wordAt(Links, FPCHAIN_WORD_OF(ThreadLinks, Fiber), M.WordBytes),
      Data.wordAt(Links, FPCHAIN_WORD_OF(ThreadLinks, Frames), M.WordBytes)};
}

} // namespace fpchain::unwind
