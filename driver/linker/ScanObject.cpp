// Reads the little that the linker driver needs of one object.
#include "LinkInputs.h"

#include "formats/CodeTable.h"
#include <cstring>
#include <elf.h>

using namespace fpchain::driver;
using namespace fpchain::formats;
using std::string_view;

static constexpr string_view RuntimePrefix = "fpchain_";
static constexpr string_view BitcodeMagic = "BC\xc0\xde";
static constexpr string_view WrapperMagic = "\xde\xc0\x17\x0b";

static bool mentionsRuntime(Bytes Names) {
  return !Names.empty() && memmem(Names.data(), Names.size(),
                                  RuntimePrefix.data(), RuntimePrefix.size());
}

static bool refersToRuntime(const Elf &File, const Section &Table) {
  if (!mentionsRuntime(File.contents(File.section(Table.Link))))
    return false;
  Symbols All = File.symbols(Table);
  for (Word I = 0; I < All.size(); ++I)
    if (Symbol S = All[I];
        S.SectionIndex == SHN_UNDEF && startsWith(S.Name, RuntimePrefix))
      return true;
  return false;
}

static void scanELF(const Elf &File, Findings &Found) {
  unsigned SymbolTable = File.type() == ET_DYN ? SHT_DYNSYM : SHT_SYMTAB;
  for (unsigned I = 1, Count = File.sectionCount(); I < Count; ++I) {
    Section S = File.section(I);
    if (S.Type == SymbolTable) {
      Found.UsesRuntime |= refersToRuntime(File, S);
    } else if (startsWith(S.Name, FPCHAIN_SYMBOLS_SECTION)) {
      Found.HasSymbolList = true;
    } else if (File.machine() == EM_ARM &&
               startsWith(S.Name, FPCHAIN_CODE_SECTION)) {
      CodeTable Table(File.contents(S));
      for (CodeEntry Entry : Table)
        if (Entry.isKnown())
          Found.Layouts.insert(Entry.Layout);
    }
  }
}

/// Whether a string table of a bitcode file has a name of the runtime's. Each
/// block at the top level opens with two words: its kind, and its length.
static bool bitcodeMentionsRuntime(string_view Data) {
  constexpr unsigned EnterBlock = 1, StringTableBlock = 23;
  Cursor C(Bytes::of(Data.data(), Data.size()), BitcodeMagic.size());
  while (!C.done()) {
    auto Opening = C.read<uint32_t>();
    Cursor Block = C.take(C.read<uint32_t>() * uint64_t{4});
    if ((Opening & 3) != EnterBlock)
      break;
    if (bits(Opening, 9, 2) == StringTableBlock &&
        mentionsRuntime(Block.rest()))
      return true;
  }
  return false;
}

bool fpchain::driver::scanObject(const std::string &Name, string_view Data,
                                 Findings &Found) {
  constexpr size_t WrappedOffsetField = 8;
  if (startsWith(Data, WrapperMagic)) {
    Cursor C(Bytes::of(Data.data(), Data.size()), WrappedOffsetField);
    Data.remove_prefix(std::min<size_t>(C.read<uint32_t>(), Data.size()));
  }
  if (startsWith(Data, BitcodeMagic)) {
    if (Found.Bitcode.empty() || Found.Bitcode.back() != Name)
      Found.Bitcode.push_back(Name);
    Found.UsesRuntime |= bitcodeMentionsRuntime(Data);
    return true;
  }
  if (Elf File; File.openFile(Data.data(), Data.size())) {
    scanELF(File, Found);
    if (Found.Inspect)
      Found.Inspect(Name, File);
  }
  return startsWith(Data, ELFMAG);
}
