// Names the code of one ELF file. The symbol table names the function and DWARF
// what was inlined into it. In a stripped file the unwind index still tells one
// function from the next, and they are named by address: libc.so.6+0x271d0.
#include "../llvm-pass/Compat/Tools.h"
#include "Binaries.h"
#include "Dwarf.h"
#include "check/binary/Image.h"
#include "read/Fields.h"

#include "llvm-c/Target.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"

using namespace llvm;
using namespace llvm::object;

namespace fpchain::report {
namespace {

struct Range {
  uint64_t Start, End;
  StringRef Name;
};

struct CodeSection {
  uint64_t Address, Size;
  bool IsPlt;
};

class ElfSymbols final : public Symbols {
public:
  ElfSymbols(const Binary &Code, const SymbolOptions &Options);
  Description describe(uint64_t Offset, bool IsReturnAddress) override;

private:
  const ELFObjectFileBase &elf() const { return Code.File.object(); }
  void readSections();
  void readUnwindIndex(uint64_t Address, StringRef Contents);
  void readSymbols();
  void readGoFunctions();
  void readPlt();
  const Range *symbolAt(uint64_t Address) const;
  Description describeUnnamed(uint64_t Address, const CodeSection &In) const;

  const Binary &Code;
  std::optional<ElfFile> Debug;
  std::optional<Dwarf> Source;
  std::vector<CodeSection> Sections;
  std::vector<Range> Functions;
  std::vector<uint64_t> UnwindStarts;
  std::optional<std::map<uint64_t, StringRef>> Plt;
};

} // namespace

ElfSymbols::ElfSymbols(const Binary &Code, const SymbolOptions &Options)
    : Code(Code), Debug(findDebugFile(Code.File, Options)) {
  readSections();
  readSymbols();
  if (!Code.File.section(".gopclntab").empty() && elf().symbols().empty() &&
      !Debug)
    readGoFunctions();
  const ElfFile &Holder = Debug && Dwarf::isIn(*Debug) ? *Debug : Code.File;
  if (Options.Inlines && Dwarf::isIn(Holder))
    Source.emplace(Code, Holder, Options);
}

void ElfSymbols::readSections() {
  for (ELFSectionRef Section : elf().sections()) {
    StringRef Name = orEmpty(Section.getName());
    if (Section.isText())
      Sections.push_back({Section.getAddress(), Section.getSize(),
                          Name.starts_with(".plt") || Name == ".iplt"});
  }
  // `strip --strip-section-headers` leaves only the segments.
  if (Sections.empty())
    for (const Module::Segment &S : Code.Code)
      Sections.push_back({S.Address, S.Size, /*IsPlt=*/false});
  for (const ElfFile::Segment &S : Code.File.segments())
    if (S.Type == ELF::PT_GNU_EH_FRAME && !Code.File.isDebugOnly())
      readUnwindIndex(S.Address, Code.File.bytesAt(S.Address));
}

void ElfSymbols::readUnwindIndex(uint64_t Address, StringRef Contents) {
  // Version 1, and the three encodings that every linker uses.
  using namespace dwarf;
  static const char Header[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4,
                                DW_EH_PE_udata4,
                                DW_EH_PE_datarel | DW_EH_PE_sdata4};
  Fields F(Contents);
  if (F.bytes(sizeof Header) != StringRef(Header, sizeof Header))
    return;
  F.u32(); // .eh_frame
  for (Fields Table(F.bytes(F.u32(), 8)); !Table.rest().empty(); Table.u32())
    UnwindStarts.push_back(Address + int32_t(Table.u32()));
  llvm::sort(UnwindStarts);
}

void ElfSymbols::readSymbols() {
  // Of aliases, the one that a programmer would write sorts first.
  using Rank = std::tuple<bool, bool, size_t, size_t, StringRef>;
  std::vector<std::pair<Range, Rank>> Found;
  auto Add = [&](const ELFSymbolRef &Symbol) {
    auto Name = expectedToOptional(Symbol.getName());
    auto Start = expectedToOptional(Symbol.getAddress());
    auto Section = expectedToOptional(Symbol.getSection());
    if (!Name || !Start || !Section ||
        *Section == Symbol.getObject()->section_end() || !(*Section)->isText())
      return;
    uint8_t Type = Symbol.getELFType();
    bool IsLabel = Type == ELF::STT_NOTYPE && !Name->starts_with("$") &&
                   !Name->starts_with(".");
    if (Name->empty() ||
        (Type != ELF::STT_FUNC && Type != ELF::STT_GNU_IFUNC && !IsLabel))
      return;
    // Only a function's address comes without its Thumb bit.
    if (elf().getEMachine() == ELF::EM_ARM)
      *Start &= ~uint64_t(1);
    StringRef Plain = Name->take_front(Name->find('@', 1));
    // Assembly often omits sizes. Such a symbol reaches to the next function,
    // which may have been stripped of its own.
    uint64_t Size = Symbol.getSize();
    uint64_t End =
        Size ? *Start + Size : (*Section)->getAddress() + (*Section)->getSize();
    if (auto Next =
            Size ? UnwindStarts.end() : upper_bound(UnwindStarts, *Start);
        Next != UnwindStarts.end())
      End = std::min(End, *Next);
    Found.push_back({{*Start, End, Plain},
                     {Size == 0, Symbol.getBinding() == ELF::STB_LOCAL,
                      Plain.find_first_not_of('_'), Plain.size(), Plain}});
  };
  for_each(elf().symbols(), Add);
  for_each(elf().getDynamicSymbolIterators(), Add);
  if (Debug)
    for_each(Debug->object().symbols(), Add);

  llvm::sort(Found, [](const auto &A, const auto &B) {
    return std::tie(A.first.Start, A.second) <
           std::tie(B.first.Start, B.second);
  });
  uint64_t SizedEnd = 0;
  for (auto &[R, Order] : Found) {
    bool HasNoSize = std::get<0>(Order);
    bool IsInner = R.Start < SizedEnd && (HasNoSize || R.End <= SizedEnd);
    if (IsInner || (!Functions.empty() && Functions.back().Start == R.Start))
      continue;
    if (!HasNoSize)
      SizedEnd = R.End;
    Functions.push_back(R);
  }
}

/// Go's runtime needs the names of its functions, so stripping leaves them.
void ElfSymbols::readGoFunctions() {
  auto Image = expectedToOptional(check::Image::load(Code.File.bytes(), ""));
  if (!Image)
    return;
  Functions.clear();
  for (const check::Symbol &S : Image->Symbols)
    if (uint64_t Start = Image->Arch->addressOf(S.Pc); S.Size)
      Functions.push_back({Start, Start + S.Size, S.Name});
}

void ElfSymbols::readPlt() {
  Plt.emplace();
  if (Code.File.isDebugOnly())
    return;
  LLVMInitializeAllTargetInfos();
  LLVMInitializeAllTargetMCs();
  Triple Machine = elf().makeTriple();
  std::string Unused;
  const Target *T = TargetRegistry::lookupTarget(Machine, Unused);
  if (!T)
    return;
  std::unique_ptr<MCSubtargetInfo> Subtarget(
      T->createMCSubtargetInfo(compat::forFactory(Machine), "", ""));
  if (!Subtarget)
    return;
  for (const ELFPltEntry &Entry : elf().getPltEntries(*Subtarget))
    (*Plt)[Entry.Address] =
        Entry.Symbol ? orEmpty(SymbolRef(*Entry.Symbol, &elf()).getName()) : "";
}

const Range *ElfSymbols::symbolAt(uint64_t Address) const {
  auto Next = partition_point(
      Functions, [&](const Range &R) { return R.Start <= Address; });
  return Next != Functions.begin() && Address < Next[-1].End ? &Next[-1]
                                                             : nullptr;
}

Description ElfSymbols::describeUnnamed(uint64_t Address,
                                        const CodeSection &In) const {
  Description D;
  auto NextStart = upper_bound(UnwindStarts, Address);
  if (NextStart != UnwindStarts.begin() && NextStart[-1] >= In.Address)
    D.Frames.push_back({Code.Name + "+0x" + utohexstr(NextStart[-1], true)});

  // 32-bit ARM has no such index, and so nearness must do.
  constexpr uint64_t NearBytes = 1024;
  auto Next = partition_point(
      Functions, [&](const Range &R) { return R.Start <= Address; });
  if (Next != Functions.end() &&
      (NextStart != UnwindStarts.end() ? Next->Start <= *NextStart
                                       : Next->Start - Address < NearBytes))
    D.Precedes = Next->Name;
  return D;
}

Description ElfSymbols::describe(uint64_t Offset, bool IsReturnAddress) {
  // A return address belongs to the call before it, which may be the last
  // instruction of its function.
  if (IsReturnAddress && elf().getEMachine() == ELF::EM_ARM)
    Offset &= ~uint64_t(1); // the Thumb bit
  std::optional<uint64_t> Found = Code.addressOf(Offset - IsReturnAddress);
  if (!Found)
    return {};
  uint64_t Address = *Found;
  auto In = find_if(Sections, [&](const CodeSection &S) {
    return Address - S.Address < S.Size;
  });
  if (In == Sections.end())
    return {};

  Description D;
  if (In->IsPlt) {
    if (!Plt)
      readPlt();
    auto Stub = std::make_reverse_iterator(Plt->upper_bound(Address));
    bool HasName = Stub != Plt->rend() && Stub->first >= In->Address &&
                   !Stub->second.empty();
    D.Frames.push_back({(HasName ? Stub->second.str() : Code.Name) + "@plt"});
    return D;
  }
  const Range *Symbol = symbolAt(Address);
  // A signal handler returns to the very start of its trampoline.
  if (!Symbol && IsReturnAddress && (Symbol = symbolAt(Address + 1)))
    ++Address;
  if (Symbol)
    D.Frames.push_back({Symbol->Name.str()});
  if (Source)
    Source->describe(Address, D);
  return D.Frames.empty() ? describeUnnamed(Address, *In) : D;
}

std::unique_ptr<Symbols> openElfSymbols(const Binary &Code,
                                        const SymbolOptions &Options) {
  return std::make_unique<ElfSymbols>(Code, Options);
}

} // namespace fpchain::report
