// The plugin's record of the code that it compiled. abi.h defines it.
#ifndef FPCHAIN_FORMATS_CODETABLE_H
#define FPCHAIN_FORMATS_CODETABLE_H

#include "formats/Elf.h"
#include "fpchain/abi.h"

namespace fpchain::formats {

struct CodeEntry {
  /// It means nothing in an object that has yet to be linked.
  Span Code;
  uint8_t Version, Frames, Layout, Flags;

  /// The other fields of a later version may mean something else.
  bool isKnown() const { return Version == FPCHAIN_ABI_VERSION; }
};

class CodeTable {
public:
  /// Takes the contents of the section, at its address.
  explicit CodeTable(Bytes Entries = {}) : Entries(Entries) {}

  /// The table of a linked image, by its note.
  static CodeTable of(const Elf &Image) {
    Bytes Note = Image.note(FPCHAIN_NOTE_NAME, FPCHAIN_ABI_VERSION);
    if (Note.size() < sizeof(fpchain_note))
      return CodeTable();
    auto Bounds = Note.at<fpchain_note>(Note.Begin);
    Word Begin = Note.Begin + offsetof(fpchain_note, begin) + Bounds.begin;
    Word End = Note.Begin + offsetof(fpchain_note, end) + Bounds.end;
    return CodeTable(Image.segmentAt(Begin).slice(Begin, End - Begin));
  }

  Word size() const { return Entries.size() / sizeof(fpchain_code); }

  CodeEntry operator[](Word Index) const {
    Word At = Entries.Begin + Index * sizeof(fpchain_code);
    auto E = Entries.at<fpchain_code>(At);
    return {{At + E.start, At + E.start + E.size},
            E.version,
            E.frames,
            E.layout,
            E.flags};
  }

  /// How many entries start at or before \p Address, if the table is sorted.
  Word countUpTo(Word Address) const {
    return partitionPoint(
        size(), [&](Word I) { return (*this)[I].Code.Begin <= Address; });
  }

  struct Iterator {
    const CodeTable &Table;
    Word Index;

    CodeEntry operator*() const { return Table[Index]; }
    void operator++() { ++Index; }
    bool operator!=(const Iterator &Other) const {
      return Index != Other.Index;
    }
  };
  Iterator begin() const { return {*this, 0}; }
  Iterator end() const { return {*this, size()}; }

private:
  Bytes Entries;
};

} // namespace fpchain::formats

#endif
