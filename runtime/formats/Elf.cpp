// What the loader sees of an ELF file: its header, segments and notes.
#include "formats/ElfFields.h"

namespace fpchain::formats {

#define HEADER(Field) FPCHAIN_ELF_FIELD(Ehdr, Header, Field)
#define SEGMENT(Index, Field)                                                  \
  FPCHAIN_ELF_FIELD(Phdr, SegmentTable + (Index) * FPCHAIN_ELF_SIZE(Phdr),     \
                    Field)

bool Elf::readHeader(Word At, Word Size) {
  constexpr uint32_t Magic = 0x464c457f;
  Header = FileSize = SegmentCount = Bias = 0;
  if (Size < sizeof(Elf32_Ehdr) || load<uint32_t>(At) != Magic ||
      load<uint8_t>(At + EI_DATA) != ELFDATA2LSB)
    return false;
  auto Class = load<uint8_t>(At + EI_CLASS);
  Is64 = Class == ELFCLASS64;
  if ((!Is64 && Class != ELFCLASS32) || Size < FPCHAIN_ELF_SIZE(Ehdr))
    return false;
  Header = At;
  return !HEADER(e_phnum) || HEADER(e_phentsize) == FPCHAIN_ELF_SIZE(Phdr);
}

bool Elf::openFile(const void *Data, size_t Size) {
  if (!readHeader(addressOf(Data), Size))
    return false;
  FileSize = Size;
  // A core file may have more segments than the header can count.
  uint32_t Count =
      HEADER(e_phnum) == PN_XNUM ? section(0).Info : HEADER(e_phnum);
  Bytes Table =
      fileBytes(HEADER(e_phoff), uint64_t(Count) * FPCHAIN_ELF_SIZE(Phdr), 0);
  if (Count && Table.empty())
    return false;
  SegmentTable = addressOf(Table.data());
  SegmentCount = Count;
  return true;
}

/// Takes the table if it says that the header and itself lie where they do.
bool Elf::adoptSegments(Word Table, uint64_t FileOffset) {
  SegmentTable = Table;
  bool HasBias = false;
  for (unsigned I = 0, Count = HEADER(e_phnum); I < Count; ++I) {
    if (SEGMENT(I, p_type) != PT_LOAD)
      continue;
    Word Shift = SEGMENT(I, p_vaddr) - SEGMENT(I, p_offset);
    if (!HasBias)
      Bias = Header - Shift;
    HasBias = true;
    if (Table == Bias + Shift + FileOffset &&
        (FileOffset < PageBytes ||
         FileOffset - SEGMENT(I, p_offset) < SEGMENT(I, p_filesz))) {
      SegmentCount = Count;
      return true;
    }
  }
  return false;
}

bool Elf::openLoaded(Word FirstPage, Probe IsReadable, Word End) {
  if (!readHeader(FirstPage, PageBytes))
    return false;
  uint64_t Offset = HEADER(e_phoff);
  Word Size = HEADER(e_phnum) * FPCHAIN_ELF_SIZE(Phdr);
  if (!Size || Size > PageBytes)
    return false;
  if (Offset <= PageBytes - Size)
    return adoptSegments(Header + Offset, Offset);
  auto Try = [&](Word Table) {
    return IsReadable(Table) &&
           (pageOf(Table) == pageOf(Table + Size - 1) ||
            IsReadable(Table + Size - 1)) &&
           adoptSegments(Table, Offset);
  };
  if (Try(Header + Offset))
    return true;
  // Otherwise it is in a new last segment, at the same place in its page.
  constexpr unsigned MaxPages = 4096;
  Word Page = pageOf(End);
  for (unsigned I = 0; I < MaxPages && Page > Header; ++I, Page -= PageBytes)
    if (Try(Page + Offset % PageBytes))
      return true;
  return false;
}

void Elf::openLoadedSegments(Word Table, unsigned Count) {
  Header = FileSize = Bias = 0;
  Is64 = sizeof(Word) == 8;
  SegmentTable = Table;
  SegmentCount = Count;
  for (unsigned I = 0; I < Count; ++I)
    if (SEGMENT(I, p_type) == PT_PHDR)
      Bias = Table - SEGMENT(I, p_vaddr);
  for (unsigned I = 0; I < Count && !Header; ++I)
    if (SEGMENT(I, p_type) == PT_LOAD && !SEGMENT(I, p_offset) &&
        (SEGMENT(I, p_flags) & PF_R))
      Header = Bias + SEGMENT(I, p_vaddr);
}

bool Elf::placeAt(Word Start, uint64_t FileOffset) {
  for (unsigned I = 0; I < SegmentCount; ++I) {
    Segment S = segment(I);
    uint64_t Page = S.Alignment > PageBytes ? S.Alignment : PageBytes;
    if (S.Type == PT_LOAD && (S.Flags & PF_X) &&
        FileOffset < S.Offset + S.FileBytes && FileOffset + Page > S.Offset) {
      Bias = Start - FileOffset - (S.Address - S.Offset);
      return true;
    }
  }
  return false;
}

unsigned Elf::type() const { return Header ? HEADER(e_type) : 0; }
unsigned Elf::machine() const { return Header ? HEADER(e_machine) : 0; }
uint32_t Elf::flags() const { return Header ? HEADER(e_flags) : 0; }

Word Elf::entry() const {
  return Header && HEADER(e_entry) ? Bias + HEADER(e_entry) : 0;
}

Segment Elf::segment(unsigned I) const {
  return {SEGMENT(I, p_type),  SEGMENT(I, p_flags),  SEGMENT(I, p_offset),
          SEGMENT(I, p_vaddr), SEGMENT(I, p_filesz), SEGMENT(I, p_memsz),
          SEGMENT(I, p_align)};
}

Bytes Elf::fileBytes(uint64_t Offset, uint64_t Size, Word Address) const {
  if (Offset > FileSize || Size > FileSize - Offset || Size > ~Address)
    return {};
  return {{Address, Address + Word(Size)}, Header + Word(Offset) - Address};
}

Bytes Elf::segmentAt(Word Address) const {
  for (unsigned I = 0; I < SegmentCount; ++I) {
    if (SEGMENT(I, p_type) != PT_LOAD)
      continue;
    Word Begin = Bias + SEGMENT(I, p_vaddr), Size = SEGMENT(I, p_filesz);
    if (!Span{Begin, Begin + Size}.contains(Address))
      continue;
    if (FileSize)
      return fileBytes(SEGMENT(I, p_offset), Size, Begin);
    if (SEGMENT(I, p_flags) & PF_R)
      return {{Begin, Begin + Size}, 0};
  }
  return {};
}

Span Elf::codeAt(Word Address) const {
  for (unsigned I = 0; I < SegmentCount; ++I) {
    if (SEGMENT(I, p_type) != PT_LOAD || !(SEGMENT(I, p_flags) & PF_X))
      continue;
    Word Begin = Bias + SEGMENT(I, p_vaddr);
    Span Code{Begin, Begin + Word(SEGMENT(I, p_filesz))};
    if (Code.contains(Address))
      return Code;
  }
  return {};
}

bool Elf::holds(Word Address) const {
  for (unsigned I = 0; I < SegmentCount; ++I)
    if (SEGMENT(I, p_type) == PT_LOAD &&
        Word(Address - Bias - SEGMENT(I, p_vaddr)) < SEGMENT(I, p_memsz))
      return true;
  return false;
}

Bytes Elf::contents(const Segment &S) const {
  Word Begin = Bias + S.Address;
  return FileSize ? fileBytes(S.Offset, S.FileBytes, Begin)
                  : segmentAt(Begin).slice(Begin, S.FileBytes);
}

Bytes Elf::contents(uint32_t SegmentType) const {
  for (unsigned I = 0; I < SegmentCount; ++I)
    if (SEGMENT(I, p_type) == SegmentType)
      return contents(segment(I));
  return {};
}

Bytes Elf::note(const char *Name, uint32_t Type) const {
  for (unsigned I = 0; I < SegmentCount; ++I) {
    if (SEGMENT(I, p_type) != PT_NOTE)
      continue;
    Segment S = segment(I);
    Notes All(contents(S), S.Alignment);
    for (Note N; All.next(N);)
      if (N.Type == Type && N.isNamed(Name))
        return N.Descriptor;
  }
  return {};
}

Bytes Elf::buildId() const { return note("GNU", NT_GNU_BUILD_ID); }

} // namespace fpchain::formats
