// Reads the little that the linker driver needs of one object. All supported
// targets are little-endian, as the host is.
#include "LinkInputs.h"

#include "fpchain/abi.h"
#include <cstring>
#include <elf.h>

using namespace fpchain::driver;
using std::string_view;

static constexpr string_view RuntimePrefix = "fpchain_";
static constexpr string_view BitcodeMagic = "BC\xc0\xde";
static constexpr string_view WrapperMagic = "\xde\xc0\x17\x0b";

/// Empty if any of it lies outside \p Data.
static string_view slice(string_view Data, uint64_t Offset, uint64_t Size) {
  if (Offset > Data.size() || Size > Data.size() - Offset)
    return {};
  return Data.substr(Offset, Size);
}

/// Zero if it lies outside \p Data. Archive members are not aligned.
template <class T> static T load(string_view Data, uint64_t Offset) {
  T Value = {};
  if (string_view Bytes = slice(Data, Offset, sizeof Value); !Bytes.empty())
    std::memcpy(&Value, Bytes.data(), Bytes.size());
  return Value;
}

static bool mentionsRuntime(string_view Data) {
  return !Data.empty() && memmem(Data.data(), Data.size(), RuntimePrefix.data(),
                                 RuntimePrefix.size());
}

template <class Symbol>
static bool refersToRuntime(string_view Symbols, string_view Names) {
  if (!mentionsRuntime(Names))
    return false;
  for (size_t At = 0; At < Symbols.size(); At += sizeof(Symbol)) {
    auto S = load<Symbol>(Symbols, At);
    if (S.st_shndx == SHN_UNDEF &&
        slice(Names, S.st_name, RuntimePrefix.size()) == RuntimePrefix)
      return true;
  }
  return false;
}

template <class Header, class Section, class Symbol>
static void scanELF(string_view Data, Findings &Found) {
  auto H = load<Header>(Data, 0);
  if (H.e_shoff == 0)
    return;
  auto SectionAt = [&](uint64_t Index) {
    return load<Section>(Data, H.e_shoff + Index * sizeof(Section));
  };
  auto ContentsOf = [&](const Section &S) {
    return slice(Data, S.sh_offset, S.sh_size);
  };
  // Numbers that do not fit the file header are in the first section's.
  uint64_t Count = H.e_shnum ? H.e_shnum : SectionAt(0).sh_size;
  string_view Names = ContentsOf(SectionAt(
      H.e_shstrndx == SHN_XINDEX ? SectionAt(0).sh_link : H.e_shstrndx));
  auto IsNamed = [&](const Section &S, string_view Name) {
    return slice(Names, S.sh_name, Name.size()) == Name;
  };
  if (Count > Data.size() / sizeof(Section))
    return;

  unsigned SymbolTable = H.e_type == ET_DYN ? SHT_DYNSYM : SHT_SYMTAB;
  for (uint64_t Index = 1; Index < Count; ++Index) {
    Section S = SectionAt(Index);
    if (S.sh_type == SymbolTable) {
      Found.UsesRuntime |= refersToRuntime<Symbol>(
          ContentsOf(S), ContentsOf(SectionAt(S.sh_link)));
    } else if (IsNamed(S, FPCHAIN_SYMBOLS_SECTION)) {
      Found.HasSymbolList = true;
    } else if (H.e_machine == EM_ARM && IsNamed(S, FPCHAIN_CODE_SECTION)) {
      string_view Table = ContentsOf(S);
      for (size_t At = 0; At < Table.size(); At += sizeof(fpchain_code))
        if (auto Entry = load<fpchain_code>(Table, At);
            Entry.version == FPCHAIN_ABI_VERSION)
          Found.Layouts.insert(Entry.layout);
    }
  }
}

/// Whether a string table of a bitcode file has a name of the runtime's. Each
/// block at the top level opens with two words: its kind, and its length.
static bool bitcodeMentionsRuntime(string_view Data) {
  constexpr unsigned EnterBlock = 1, StringTableBlock = 23;
  for (uint64_t At = BitcodeMagic.size(); At < Data.size();) {
    auto Opening = load<uint32_t>(Data, At);
    uint64_t Bytes = load<uint32_t>(Data, At + 4) * uint64_t{4};
    if ((Opening & 3) != EnterBlock)
      break;
    if ((Opening >> 2 & 0xff) == StringTableBlock &&
        mentionsRuntime(slice(Data, At + 8, Bytes)))
      return true;
    At += 8 + Bytes;
  }
  return false;
}

bool fpchain::driver::scanObject(const std::string &Name, string_view Data,
                                 Findings &Found) {
  constexpr size_t WrappedOffsetField = 8;
  if (startsWith(Data, WrapperMagic))
    Data.remove_prefix(std::min<size_t>(
        load<uint32_t>(Data, WrappedOffsetField), Data.size()));
  if (startsWith(Data, BitcodeMagic)) {
    if (Found.Bitcode.empty())
      Found.Bitcode = Name;
    Found.UsesRuntime |= bitcodeMentionsRuntime(Data);
    return true;
  }
  if (!startsWith(Data, ELFMAG))
    return false;
  if (load<uint8_t>(Data, EI_CLASS) == ELFCLASS64)
    scanELF<Elf64_Ehdr, Elf64_Shdr, Elf64_Sym>(Data, Found);
  else
    scanELF<Elf32_Ehdr, Elf32_Shdr, Elf32_Sym>(Data, Found);
  return true;
}
