#include "check/binary/ElfReader.h"

#include "llvm/Support/Endian.h"

using namespace llvm;
using namespace llvm::ELF;
using namespace llvm::object;

namespace fpchain::check {

constexpr size_t MachineOffset = 18;

const Target *Image::targetOf(StringRef Header) {
  if (Header.size() < MachineOffset + 2 || !Header.starts_with(ElfMagic) ||
      Header[EI_DATA] != ELFDATA2LSB)
    return nullptr;
  return Target::forMachine(
      support::endian::read16le(Header.data() + MachineOffset),
      Header[EI_CLASS] == ELFCLASS64);
}

Expected<Image> Image::load(StringRef File, StringRef DebugFile) {
  if (File.size() < sizeof(Elf32_Ehdr))
    return createStringError("cut short within its ELF header");
  const Target *Arch = targetOf(File);
  if (!Arch) {
    bool Big = File[EI_DATA] == ELFDATA2MSB;
    unsigned Machine =
        support::endian::read16(File.data() + MachineOffset,
                                Big ? endianness::big : endianness::little);
    return createStringError(
        Twine("built for ") + (Big ? "big-endian " : "") +
        (File[EI_CLASS] == ELFCLASS64 ? "64-bit " : "32-bit ") +
        convertEMachineToArchName(Machine).lower() +
        "; only little-endian x86-64, i386, AArch64 and ARM are supported");
  }
  return Arch->WordBytes == 8
             ? ElfReader<ELF64LE>::read(*Arch, File, DebugFile)
             : ElfReader<ELF32LE>::read(*Arch, File, DebugFile);
}

template <class ELFT>
Expected<Image> ElfReader<ELFT>::read(const Target &Arch, StringRef File,
                                      StringRef DebugFile) {
  auto Damaged = [](Error E) {
    return createStringError("cut short or damaged: " + toString(std::move(E)));
  };
  Expected<ElfFile> Elf = ElfFile::create(File);
  if (!Elf)
    return Damaged(Elf.takeError());
  unsigned Type = Elf->getHeader().e_type;
  if (Type != ET_REL && Type != ET_EXEC && Type != ET_DYN)
    return createStringError(Twine(Type == ET_CORE ? "a core dump, " : "") +
                             "not a program, a library or an object file");
  ElfReader Reader(*Elf);
  Image &Result = Reader.Result;
  Result.Arch = &Arch;
  Result.IsRelocatable = Type == ET_REL;
  Result.HasFixedAddress = Type != ET_DYN;
  if (Error E = Elf->sections().moveInto(Reader.Headers))
    return Damaged(std::move(E));

  bool HasCode = false, LacksCode = false, HasGccBytecode = false;
  for (const Shdr &Header : Reader.Headers) {
    if (Header.sh_flags & SHF_EXECINSTR && Header.sh_size)
      (Header.sh_type == SHT_NOBITS ? LacksCode : HasCode) = true;
    if (Type == ET_REL && Header.sh_flags & SHF_EXCLUDE)
      HasGccBytecode |= expectedToOptional(Elf->getSectionName(Header))
                            .value_or("")
                            .starts_with(".gnu.lto_.symtab");
  }
  if (LacksCode && !HasCode)
    return createStringError(Image::OnlyDebugInformation);
  if (HasGccBytecode && !HasCode)
    return createStringError("GCC's LTO bytecode, not machine code; check the "
                             "linked result");
  if (Error E = Reader.readAll(DebugFile))
    return Damaged(std::move(E));
  return std::move(Result);
}

template <class ELFT> Error ElfReader<ELFT>::readAll(StringRef DebugFile) {
  if (Result.IsRelocatable)
    if (Error E = placeSections())
      return E;
  if (Error E = readSections())
    return E;
  if (Error E = Result.IsRelocatable ? sortSections() : readSegments())
    return E;

  bool HasSymbols = false;
  for (const Shdr &Header : Headers) {
    if (Header.sh_type != SHT_SYMTAB || std::exchange(HasSymbols, true))
      continue;
    Expected<SymbolTable> Table = readSymbolTable(Elf, Header);
    if (!Table)
      return Table.takeError();
    addSymbols(*Table);
    if (Result.IsRelocatable)
      if (Error E = relocate(*Table))
        return E;
  }
  if (!HasSymbols && !DebugFile.empty())
    addDebugSymbols(DebugFile);
  if (!Result.IsRelocatable)
    if (Error E = readDynamic())
      return E;
  readGoFunctions(Result, HasSymbols);
  addMappingSymbols();

  // Of several names for one address, the last is the one to show.
  auto Rank = [&](const Symbol &S) {
    return std::tuple(Result.Arch->addressOf(S.Pc), S.IsFunction, S.Size,
                      S.IsGlobal, ~S.Name.find_first_not_of('_'),
                      ~S.Name.size(), S.Name);
  };
  sort(Result.Symbols,
       [&](const Symbol &A, const Symbol &B) { return Rank(A) < Rank(B); });
  readPromises();
  findCodePointers();
  return Error::success();
}

template <class ELFT> Error ElfReader<ELFT>::readSections() {
  Expected<StringRef> Names = Elf.getSectionStringTable(Headers);
  if (!Names)
    return Names.takeError();
  for (auto [Index, Header] : enumerate(Headers)) {
    if (Header.sh_type == SHT_NOBITS || Header.sh_type == SHT_NULL)
      continue;
    Section S;
    if (Error E = Elf.getSectionContents(Header).moveInto(S.Bytes))
      return E;
    if (!(Header.sh_flags & SHF_ALLOC) || S.Bytes.empty())
      continue;
    S.Name = stringAt(*Names, Header.sh_name);
    S.Index = Index;
    S.Address = Header.sh_addr;
    if (Result.IsRelocatable) {
      S.Address = Addresses[Index];
      S.Bytes = ArrayRef(Result.Copy).slice(Header.sh_offset, S.Bytes.size());
    }
    S.Writable = Header.sh_flags & SHF_WRITE;
    if (Header.sh_flags & SHF_EXECINSTR) {
      bool IsPlt =
          is_contained({".plt", ".plt.got", ".plt.sec", ".iplt"}, S.Name);
      S.Holds = IsPlt && !Result.IsRelocatable ? Section::Stubs : Section::Code;
    }
    if (S.Name == FPCHAIN_CODE_SECTION)
      CodeTables.emplace_back(
          formats::Bytes::of(S.Bytes.data(), S.Bytes.size(), S.Address));
    if (S.Name == ".eh_frame")
      Result.CallFrameTables.push_back({S.Address, S.end()});
    if (Header.sh_type == SHT_ARM_EXIDX && Elf.getHeader().e_machine == EM_ARM)
      Result.ExceptionIndexes.push_back({S.Address, S.end()});
    Result.Sections.push_back(S);
  }
  return Error::success();
}

template <class ELFT> Error ElfReader<ELFT>::sortSections() {
  sort(Result.Sections, [](const Section &A, const Section &B) {
    return A.Address < B.Address;
  });
  // The last addresses are kept free, so that sums near them cannot wrap.
  uint64_t Limit = Result.Arch->wrap(~uint64_t(0xfff)), End = 0;
  for (const Section &S : Result.Sections) {
    if (S.Address < End || S.Address > Limit ||
        S.Bytes.size() > Limit - S.Address)
      return createStringError("section " + Twine(S.Index) +
                               " overlaps another or the end of memory");
    End = S.end();
  }
  return Error::success();
}

template <class ELFT>
Expected<typename ElfReader<ELFT>::SymbolTable>
ElfReader<ELFT>::readSymbolTable(const ElfFile &File, const Shdr &Header) {
  SymbolTable Table;
  if (Error E = File.symbols(&Header).moveInto(Table.Entries))
    return E;
  if (Error E = File.getStringTableForSymtab(Header).moveInto(Table.Names))
    return E;
  ArrayRef<typename ELFT::Word> LargeIndexes;
  for (const Shdr &Other : Headers)
    if (Result.IsRelocatable && Other.sh_type == SHT_SYMTAB_SHNDX)
      if (Error E = File.getSHNDXTable(Other).moveInto(LargeIndexes))
        return E;

  for (auto [Index, S] : enumerate(Table.Entries)) {
    uint64_t Value = S.st_value;
    if (Result.IsRelocatable && !S.isAbsolute()) {
      Expected<uint32_t> In =
          File.getSectionIndex(S, Table.Entries, LargeIndexes);
      if (!In)
        return In.takeError();
      if (*In >= Addresses.size())
        return createStringError("symbol " + Twine(Index) + " has no section");
      Value = Addresses[*In] ? Addresses[*In] + Value : FirstImport + 4 * Index;
      if (S.isUndefined())
        Result.Imports[Value] = {stringAt(Table.Names, S.st_name)};
    }
    Table.Values.push_back(Value);
  }
  return Table;
}

template <class ELFT>
void ElfReader<ELFT>::addSymbols(const SymbolTable &Table) {
  for (auto [Index, S] : enumerate(Table.Entries)) {
    uint64_t Value = Table.Values.empty() ? S.st_value : Table.Values[Index];
    uint64_t Address = Result.Arch->addressOf(Value);
    if (S.isUndefined() || S.isAbsolute() || !Result.isCode(Address))
      continue;
    StringRef Name = stringAt(Table.Names, S.st_name);
    uint64_t Size =
        std::min<uint64_t>(S.st_size, Result.bytesAt(Address).size());
    bool IsFunction = S.getType() == STT_FUNC || S.getType() == STT_GNU_IFUNC;
    bool IsLabel = S.getType() == STT_NOTYPE && !Name.empty();
    if (IsLabel && Name[0] == '$' && Name.split('.').first.size() == 2)
      Mappings[Value] = Name[1];
    else if (S.getType() == STT_OBJECT)
      Result.DataInCode.push_back({Value, Value + Size});
    else if (IsFunction || (IsLabel && !Name.starts_with(".L")))
      Result.Symbols.push_back({Name, Value, Size, IsFunction, S.isExternal()});
  }
}

/// A debug file is optional, so one that cannot be read is ignored.
template <class ELFT>
void ElfReader<ELFT>::addDebugSymbols(StringRef DebugFile) {
  std::optional<ElfFile> Debug = expectedToOptional(ElfFile::create(DebugFile));
  if (!Debug || Image::targetOf(DebugFile) != Result.Arch)
    return;
  for (const Shdr &Header :
       expectedToOptional(Debug->sections()).value_or(ArrayRef<Shdr>()))
    if (Header.sh_type == SHT_SYMTAB)
      if (auto Table = expectedToOptional(readSymbolTable(*Debug, Header)))
        addSymbols(*Table);
}

template <class ELFT> void ElfReader<ELFT>::addMappingSymbols() {
  for (auto I = Mappings.begin(); I != Mappings.end(); ++I) {
    auto [Address, Letter] = *I;
    uint64_t End = Address + Result.bytesAt(Address).size();
    if (auto Next = std::next(I); Next != Mappings.end())
      End = std::min(End, Next->first);
    if (Letter == 'd')
      Result.DataInCode.push_back({Address, End});
    else if (Result.Arch->ModeBit)
      Result.StartsThumb[Address] = Letter == 't';
  }
  mergeRanges(Result.DataInCode);
}

template <class ELFT> void ElfReader<ELFT>::readPromises() {
  for (const formats::CodeTable &Table : CodeTables)
    for (formats::CodeEntry Entry : Table)
      if (uint64_t Start = Result.Arch->wrap(Entry.Code.Begin);
          Entry.isKnown() && Result.isCode(Start))
        Result.Promises.push_back({{Start, Start + Entry.Code.size()},
                                   Entry.Frames,
                                   Entry.Layout,
                                   Entry.Flags});
  sort(Result.Promises, [](const Promise &A, const Promise &B) {
    return A.Code.Begin < B.Code.Begin;
  });
}

/// Relocations have named the pointers of a position-independent file. In any
/// other, each word of data that could be one counts.
template <class ELFT> void ElfReader<ELFT>::findCodePointers() {
  std::vector<uint64_t> &Pointers = Result.CodePointers;
  for (const Section &S : Result.Sections) {
    bool Lists = S.Name == ".init_array" || S.Name == ".fini_array";
    if (S.Holds != Section::Data || !(Lists || Result.HasFixedAddress))
      continue;
    constexpr unsigned Word = sizeof(typename ELFT::uint);
    for (size_t At = -S.Address % Word; At + Word <= S.Bytes.size(); At += Word)
      if (Lists)
        Result.Constructors.push_back(*Result.read(S.Address + At, Word));
      else if (uint64_t Value = support::endian::read<typename ELFT::uint>(
                   &S.Bytes[At], endianness::little);
               Result.isCode(Value))
        Pointers.push_back(Value);
  }
  sort(Pointers);
  Pointers.erase(unique(Pointers), Pointers.end());
}

template class ElfReader<ELF32LE>;
template class ElfReader<ELF64LE>;

} // namespace fpchain::check
