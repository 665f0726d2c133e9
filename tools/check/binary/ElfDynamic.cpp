// Reads a linked file the way the dynamic loader does, through its program
// headers, so that a file without section headers loses nothing but names.
#include "check/binary/ElfReader.h"
#include "check/binary/Unwind.h"
#include "check/targets/MCLifter.h"

using namespace llvm;
using namespace llvm::ELF;
using namespace llvm::object;

namespace fpchain::check {

template <class ELFT> Error ElfReader<ELFT>::readSegments() {
  auto Segments = Elf.program_headers();
  if (!Segments)
    return Segments.takeError();
  bool HasSections = !Result.Sections.empty();
  uint64_t FrameTableHeader = 0;
  for (auto [Index, Segment] : enumerate(*Segments)) {
    if (!Segment.p_filesz)
      continue;
    Expected<ArrayRef<uint8_t>> Bytes = Elf.getSegmentContents(Segment);
    if (!Bytes)
      return Bytes.takeError();
    if (Segment.p_type == PT_INTERP)
      Result.Loader.Interpreter = stringAt(toStringRef(*Bytes), 0);
    if (HasSections)
      continue;
    Section S = {"",
                 Segment.p_vaddr,
                 *Bytes,
                 unsigned(Index),
                 Segment.p_flags & PF_X ? Section::Code : Section::Data,
                 bool(Segment.p_flags & PF_W)};
    if (Segment.p_type == PT_LOAD)
      Result.Sections.push_back(S);
    else if (Segment.p_type == PT_GNU_EH_FRAME)
      FrameTableHeader = S.Address;
    else if (Segment.p_type == PT_ARM_EXIDX && Result.Arch->ModeBit)
      Result.ExceptionIndexes.push_back({S.Address, S.end()});
  }
  if (Result.Sections.empty())
    return createStringError("it has neither sections nor segments");
  if (Error E = sortSections())
    return E;
  if (formats::Elf File;
      !HasSections && File.openFile(Elf.base(), Elf.getBufSize()))
    CodeTables = {formats::CodeTable::of(File)};
  if (FrameTableHeader)
    Result.CallFrameTables = {findCallFrameTable(Result, FrameTableHeader)};
  Result.EntryPc = Elf.getHeader().e_entry;
  return Error::success();
}

template <class ELFT> Error ElfReader<ELFT>::readDynamic() {
  ArrayRef<typename ELFT::Dyn> Entries;
  for (const auto &Segment : cantFail(Elf.program_headers()))
    if (Segment.p_type == PT_DYNAMIC)
      Entries = array<typename ELFT::Dyn>(Segment.p_vaddr, Segment.p_filesz);
  Entries = Entries.take_until([](auto &D) { return D.getTag() == DT_NULL; });
  std::map<int64_t, uint64_t> Tags;
  for (const auto &Entry : Entries)
    Tags[Entry.getTag()] = Entry.getVal();

  SymbolTable Table;
  Table.Names = toStringRef(array<uint8_t>(Tags[DT_STRTAB], Tags[DT_STRSZ]));
  LoaderInfo &Loader = Result.Loader;
  for (const auto &Entry : Entries) {
    auto Text = [&] { return stringAt(Table.Names, Entry.getVal()).str(); };
    switch (Entry.getTag()) {
    case DT_NEEDED:
      if (Text().empty())
        return createStringError("it needs a library that has no name");
      Loader.Needed.push_back(Text());
      break;
    case DT_SONAME:
      Loader.Name = Text();
      break;
    case DT_RPATH:
      Loader.RPath = Text();
      break;
    case DT_RUNPATH:
      Loader.RunPath = Text();
      break;
    case DT_INIT:
    case DT_FINI:
      Result.Constructors.push_back(Entry.getVal());
      break;
    default:
      break;
    }
  }
  Loader.SkipsDefaultPaths = Tags[DT_FLAGS_1] & DF_1_NODEFLIB;

  if (uint64_t Address = Tags[DT_SYMTAB]) {
    // Only the hash tables give the number of symbols, but with no section to
    // bound it the table ends where the next of the loader's tables begins.
    uint64_t Bytes = ~uint64_t(0);
    for (int64_t Tag : {DT_STRTAB, DT_HASH, DT_GNU_HASH, DT_VERSYM, DT_VERDEF,
                        DT_VERNEED, DT_REL, DT_RELA, DT_JMPREL})
      if (Tags[Tag] > Address)
        Bytes = std::min(Bytes, Tags[Tag] - Address);
    Table.Entries = array<Sym>(Address, Bytes);
    addSymbols(Table);
  }
  readDynamicRelocations(Tags, Table);
  return Error::success();
}

template <class ELFT>
void ElfReader<ELFT>::readDynamicRelocations(
    const std::map<int64_t, uint64_t> &Tags, const SymbolTable &Table) {
  using Rel = typename ELFT::Rel;
  using Rela = typename ELFT::Rela;
  const Target &Arch = *Result.Arch;
  auto Tag = [&](int64_t T) { return Tags.count(T) ? Tags.at(T) : 0; };
  auto Versions = array<typename ELFT::Half>(
      Tag(DT_VERSYM), Tag(DT_VERSYM) ? 2 * Table.Entries.size() : 0);

  std::map<uint64_t, Import> Slots;
  std::vector<std::pair<uint64_t, uint64_t>> Words;
  auto Note = [&](const Rel &R, std::optional<uint64_t> Addend) {
    uint32_t Index = R.getSymbol(false);
    if (R.getType(false) == Arch.RelativeRelocation) {
      if (Addend)
        Words.emplace_back(R.r_offset, *Addend);
      else
        Addend = Result.read(R.r_offset, Arch.WordBytes);
      if (Addend && Result.isCode(*Addend))
        Result.CodePointers.push_back(*Addend);
    } else if (Index && Index < Table.Entries.size() &&
               Table.Entries[Index].getType() != STT_OBJECT) {
      const Sym &S = Table.Entries[Index];
      Slots[R.r_offset] = {stringAt(Table.Names, S.st_name),
                           S.isUndefined() && Index < Versions.size() &&
                               Versions[Index] > VER_NDX_GLOBAL};
    }
  };
  auto NoteAll = [&](bool HasAddends, uint64_t Address, uint64_t Bytes) {
    for (const Rela &R : array<Rela>(Address, HasAddends ? Bytes : 0))
      Note(R, uint64_t(R.r_addend));
    for (const Rel &R : array<Rel>(Address, HasAddends ? 0 : Bytes))
      Note(R, std::nullopt);
  };
  NoteAll(true, Tag(DT_RELA), Tag(DT_RELASZ));
  NoteAll(false, Tag(DT_REL), Tag(DT_RELSZ));
  NoteAll(Tag(DT_PLTREL) == DT_RELA, Tag(DT_JMPREL), Tag(DT_PLTRELSZ));
  for (const Rel &R : Elf.decode_relrs(
           array<typename ELFT::Relr>(Tag(DT_RELR), Tag(DT_RELRSZ))))
    Note(R, std::nullopt);
  sort(Words);
  Result.RelocatedWords = std::move(Words);

  for (const Section &S : Result.Sections) {
    if (S.Holds != Section::Stubs)
      continue;
    for (auto [Stub, Slot] : Arch.instructionSet().findStubs(S)) {
      // LLVM marks with bit 32 an i386 slot that is relative to the table.
      if (Slot != Arch.wrap(Slot))
        Slot = Arch.wrap(Slot + Tag(DT_PLTGOT));
      if (auto Found = Slots.find(Slot); Found != Slots.end())
        Result.Imports[Stub] = Found->second;
    }
  }
}

template Error ElfReader<ELF32LE>::readSegments();
template Error ElfReader<ELF64LE>::readSegments();
template Error ElfReader<ELF32LE>::readDynamic();
template Error ElfReader<ELF64LE>::readDynamic();

} // namespace fpchain::check
