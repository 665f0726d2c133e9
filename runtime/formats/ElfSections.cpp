// What only the file has: sections and symbols.
#include "formats/ElfFields.h"

namespace fpchain::formats {

#define HEADER(Field) FPCHAIN_ELF_FIELD(Ehdr, Header, Field)
#define SECTION(Field) FPCHAIN_ELF_FIELD(Shdr, At, Field)
#define SYMBOL(Field) FPCHAIN_ELF_FIELD(Sym, At, Field)

/// A string table ends in a zero, and so every name in it does.
static const char *nameAt(Bytes Names, uint32_t Offset) {
  if (Offset >= Names.size() || Names.at<uint8_t>(Names.End - 1))
    return "";
  return reinterpret_cast<const char *>(Names.data()) + Offset;
}

static bool isSame(const char *A, const char *B) {
  for (; *A && *A == *B; ++A)
    ++B;
  return *A == *B;
}

Word Symbols::size() const {
  return Is64 ? Table.size() / sizeof(Elf64_Sym)
              : Table.size() / sizeof(Elf32_Sym);
}

Symbol Symbols::operator[](Word Index) const {
  Word At = addressOf(Table.data()) + Index * FPCHAIN_ELF_SIZE(Sym);
  return {nameAt(Names, SYMBOL(st_name)),
          SYMBOL(st_value),
          SYMBOL(st_size),
          uint8_t(ELF32_ST_TYPE(SYMBOL(st_info))),
          uint8_t(ELF32_ST_BIND(SYMBOL(st_info))),
          SYMBOL(st_shndx)};
}

Section Elf::unnamedSection(uint64_t Index, uint32_t &NameOffset) const {
  static const Elf64_Shdr None = {};
  Word At = addressOf(&None), Size = FPCHAIN_ELF_SIZE(Shdr);
  if (FileSize && HEADER(e_shoff) && HEADER(e_shoff) < FileSize &&
      HEADER(e_shentsize) == Size)
    if (Bytes Entry = fileBytes(HEADER(e_shoff) + Index * Size, Size, 0);
        !Entry.empty())
      At = addressOf(Entry.data());
  NameOffset = SECTION(sh_name);
  return {"",
          SECTION(sh_type),
          SECTION(sh_link),
          SECTION(sh_info),
          SECTION(sh_flags),
          SECTION(sh_addr),
          SECTION(sh_offset),
          SECTION(sh_size)};
}

unsigned Elf::sectionCount() const {
  if (!FileSize)
    return 0;
  // What does not fit the header's fields is in the first section.
  uint32_t Unused;
  uint64_t Count =
      HEADER(e_shnum) ? HEADER(e_shnum) : unnamedSection(0, Unused).Size;
  return Count <= FileSize / sizeof(Elf32_Shdr) ? Count : 0;
}

Section Elf::section(unsigned Index) const {
  uint32_t NameOffset, Unused;
  Section S = unnamedSection(Index < sectionCount() ? Index : ~0U, NameOffset);
  if (S.Type) {
    uint32_t Names = HEADER(e_shstrndx) == SHN_XINDEX
                         ? unnamedSection(0, Unused).Link
                         : HEADER(e_shstrndx);
    S.Name = nameAt(contents(unnamedSection(Names, Unused)), NameOffset);
  }
  return S;
}

Section Elf::findSection(const char *Name) const {
  unsigned Index = 0, Count = sectionCount();
  while (Index < Count && !isSame(section(Index).Name, Name))
    ++Index;
  return section(Index);
}

Bytes Elf::contents(const Section &S) const {
  if (S.Type == SHT_NULL || S.Type == SHT_NOBITS)
    return {};
  return fileBytes(S.Offset, S.Size, Bias + S.Address);
}

Symbols Elf::symbols(const Section &Table) const {
  return {contents(Table), contents(section(Table.Link)), Is64};
}

template <class Test> Symbol Elf::findSymbolIf(Test Matches) const {
  // A file has one table of each type.
  constexpr unsigned MaxTables = 2;
  for (unsigned I = 0, Tables = 0; I < sectionCount() && Tables < MaxTables;
       ++I) {
    Section S = section(I);
    if (S.Type != SHT_SYMTAB && S.Type != SHT_DYNSYM)
      continue;
    ++Tables;
    Symbols Table = symbols(S);
    for (Word J = 0; J < Table.size(); ++J)
      if (Symbol Found = Table[J]; Found.SectionIndex && Matches(Found))
        return Found;
  }
  return {};
}

Word Elf::findSymbol(const char *Name) const {
  Symbol Found =
      findSymbolIf([&](const Symbol &S) { return isSame(S.Name, Name); });
  return Found.Name ? Bias + Found.Value : 0;
}

const char *Elf::functionAt(Word Address) const {
  uint64_t ThumbBit = machine() == EM_ARM;
  auto Holds = [&](const Symbol &S) {
    return S.Type == STT_FUNC && *S.Name &&
           Address - Bias - (S.Value & ~ThumbBit) < S.Size;
  };
  return findSymbolIf(Holds).Name;
}

} // namespace fpchain::formats
