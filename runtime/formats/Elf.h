// Little-endian ELF of either class, as a file's bytes or as the loader mapped
// it. Nothing in it is trusted, and nothing here allocates or calls libc.
#ifndef FPCHAIN_FORMATS_ELF_H
#define FPCHAIN_FORMATS_ELF_H

#include "formats/Bytes.h"

namespace fpchain::formats {

/// Addresses in these three are as linked, without the bias.
struct Segment {
  uint32_t Type, Flags;
  uint64_t Offset, Address, FileBytes, MemoryBytes, Alignment;
};

struct Section {
  const char *Name;
  uint32_t Type, Link, Info;
  uint64_t Flags, Address, Offset, Size;
};

struct Symbol {
  const char *Name;
  uint64_t Value, Size;
  uint8_t Type, Binding;
  uint16_t SectionIndex;
};

class Symbols {
public:
  Symbols(Bytes Table, Bytes Names, bool Is64)
      : Table(Table), Names(Names), Is64(Is64) {}

  Word size() const;
  Symbol operator[](Word Index) const;

private:
  Bytes Table, Names;
  bool Is64;
};

struct Note {
  Bytes Name, Descriptor;
  uint32_t Type;

  bool isNamed(const char *Wanted) const {
    return Cursor(Name).matches(Wanted);
  }
};

/// The entries of a note segment or section.
class Notes {
public:
  Notes(Bytes All, uint64_t Alignment)
      : C(All), Start(All.Begin), Mask(Alignment == 8 ? 7 : 3) {}

  bool next(Note &N) {
    auto NameBytes = C.read<uint32_t>(), DescriptorBytes = C.read<uint32_t>();
    N.Type = C.read<uint32_t>();
    N.Name = C.take(NameBytes).rest();
    C.skip((Start - C.position()) & Mask);
    N.Descriptor = C.take(DescriptorBytes).rest();
    bool Whole = C.ok();
    C.skip((Start - C.position()) & Mask);
    return Whole;
  }

private:
  Cursor C;
  Word Start, Mask;
};

/// Words and Bytes here are run-time addresses: as linked, plus the bias.
class Elf {
public:
  using Probe = bool (*)(Word Address);

  bool openFile(const void *Data, size_t Size);

  /// Opens an image in this process, given its first page, which is readable.
  /// BOLT and patchelf move the program headers out of that page; \p End, the
  /// end of the image if it is known, helps to find patchelf's.
  bool openLoaded(Word FirstPage, Probe IsReadable, Word End = 0);

  /// The same, from the program headers alone, as the kernel passes them.
  void openLoadedSegments(Word Table, unsigned Count);

  void setBias(Word New) { Bias = New; }
  /// Sets the bias from one executable mapping of the file.
  bool placeAt(Word Start, uint64_t FileOffset);

  Word bias() const { return Bias; }
  bool is64() const { return Is64; }
  unsigned type() const;
  unsigned machine() const;
  uint32_t flags() const;
  /// 0 if there is none.
  Word entry() const;

  unsigned segmentCount() const { return SegmentCount; }
  Segment segment(unsigned Index) const;
  /// Each of these is empty unless all of it can be read.
  Bytes contents(const Segment &S) const;
  Bytes contents(uint32_t SegmentType) const;
  Bytes segmentAt(Word Address) const;
  /// The executable segment that holds \p Address. It may be unreadable.
  Span codeAt(Word Address) const;
  /// Whether any loaded segment holds it, the zero-filled part included.
  bool holds(Word Address) const;

  /// The descriptor of a note in a segment.
  Bytes note(const char *Name, uint32_t Type) const;
  Bytes buildId() const;

  /// A loaded image has no sections.
  unsigned sectionCount() const;
  /// A section that does not exist has the type 0.
  Section section(unsigned Index) const;
  Section findSection(const char *Name) const;
  Bytes contents(const Section &S) const;
  Symbols symbols(const Section &Table) const;

  /// The address of a defined symbol, or 0.
  Word findSymbol(const char *Name) const;
  /// The name of the function that holds \p Address, or null.
  const char *functionAt(Word Address) const;

private:
  bool readHeader(Word At, Word Size);
  bool adoptSegments(Word Table, uint64_t FileOffset);
  Bytes fileBytes(uint64_t Offset, uint64_t Size, Word Address) const;
  Section unnamedSection(uint64_t Index, uint32_t &NameOffset) const;
  template <class Test> Symbol findSymbolIf(Test Matches) const;

  /// Both are addresses in this process. FileSize is 0 for a loaded image.
  Word Header = 0, SegmentTable = 0;
  Word FileSize = 0;
  Word Bias = 0;
  unsigned SegmentCount = 0;
  bool Is64 = sizeof(Word) == 8;
};

} // namespace fpchain::formats

#endif
