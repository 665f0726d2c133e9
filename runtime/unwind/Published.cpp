#include "unwind/Published.h"

namespace fpchain::unwind {

Word findPublished(const Elf &Image) {
  Bytes Note = Image.note(FPCHAIN_PUBLISHED_NOTE, 1);
  if (Note.size() < sizeof(int32_t))
    return 0;
  return Note.Begin + Note.at<int32_t>(Note.Begin);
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
