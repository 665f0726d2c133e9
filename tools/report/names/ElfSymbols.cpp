// Names the code of one ELF file. The symbol table names the function and DWARF
// what was inlined into it. In a stripped file the unwind index still tells one
// function from the next, and they are named by address: libc.so.6+0x271d0.
#include "FileSearch.h"
#include "read/Fields.h"

#include "llvm-c/Target.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace llvm::object;

namespace fpchain::report {
namespace {

struct Range {
  uint64_t Start, End;
  StringRef Name;
};

struct CodeSection {
  uint64_t Offset, Address, Size;
  bool IsPlt;
};

class ElfSymbols final : public Symbols {
public:
  ElfSymbols(const Module &M, ElfFile Binary, const SymbolOptions &Options);
  Description describe(const Location &L) override;
  bool isProgram() const override { return IsProgram; }

private:
  const ELFObjectFileBase &elf() const {
    return *cast<ELFObjectFileBase>(Binary.getBinary());
  }
  void readSections();
  void readUnwindIndex(uint64_t Address, StringRef Contents);
  void readSymbols();
  void readPlt();
  const Range *symbolAt(uint64_t Address) const;
  Description describeUnnamed(uint64_t Address, const CodeSection &In) const;
  void addDwarf(uint64_t Address, Description &D);

  const SymbolOptions &Options;
  std::string FileName;
  ElfFile Binary;
  std::optional<ElfFile> Debug;
  std::unique_ptr<DWARFContext> Dwarf;
  std::vector<CodeSection> Sections;
  std::vector<Range> Functions;
  std::vector<uint64_t> UnwindStarts;
  std::optional<std::map<uint64_t, StringRef>> Plt;
  bool IsProgram = false;
};

} // namespace

ElfSymbols::ElfSymbols(const Module &M, ElfFile File,
                       const SymbolOptions &Options)
    : Options(Options), FileName(sys::path::filename(M.Path)),
      Binary(std::move(File)), Debug(findDebugFile(elf(), Options)) {
  IsProgram = M.Path != "[vdso]" && !StringRef(FileName).ends_with(".so") &&
              !StringRef(FileName).contains(".so.");
  readSections();
  readSymbols();
  // Debug information that cannot be parsed only costs the inlined frames.
  if (Options.Inlines)
    Dwarf = DWARFContext::create(*(Debug ? *Debug : Binary).getBinary(),
                                 DWARFContext::ProcessDebugRelocations::Ignore,
                                 nullptr, "", consumeError, consumeError);
}

void ElfSymbols::readSections() {
  for (ELFSectionRef Section : elf().sections()) {
    StringRef Name = expectedToOptional(Section.getName()).value_or("");
    if (Section.isText())
      Sections.push_back({Section.getOffset(), Section.getAddress(),
                          Section.getSize(),
                          Name.starts_with(".plt") || Name == ".iplt"});
    else if (Name == ".eh_frame_hdr")
      readUnwindIndex(Section.getAddress(),
                      expectedToOptional(Section.getContents()).value_or(""));
  }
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
    // Assembly often omits sizes. Such a symbol reaches to the next.
    uint64_t Size = Symbol.getSize();
    uint64_t End =
        Size ? *Start + Size : (*Section)->getAddress() + (*Section)->getSize();
    Found.push_back({{*Start, End, Plain},
                     {Size == 0, Symbol.getBinding() == ELF::STB_LOCAL,
                      Plain.find_first_not_of('_'), Plain.size(), Plain}});
  };
  for_each(elf().symbols(), Add);
  for_each(elf().getDynamicSymbolIterators(), Add);
  if (Debug)
    for_each(cast<ELFObjectFileBase>(Debug->getBinary())->symbols(), Add);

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

void ElfSymbols::readPlt() {
  Plt.emplace();
  LLVMInitializeAllTargetInfos();
  LLVMInitializeAllTargetMCs();
  Triple Machine = elf().makeTriple();
  std::string Unused;
  const Target *T = TargetRegistry::lookupTarget(Machine, Unused);
  if (!T)
    return;
  std::unique_ptr<MCSubtargetInfo> Subtarget(
      T->createMCSubtargetInfo(Machine, "", ""));
  if (!Subtarget)
    return;
  for (const ELFPltEntry &Entry : elf().getPltEntries(*Subtarget))
    (*Plt)[Entry.Address] =
        Entry.Symbol
            ? expectedToOptional(SymbolRef(*Entry.Symbol, &elf()).getName())
                  .value_or("")
            : "";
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
    D.Frames.push_back({FileName + "+0x" + utohexstr(NextStart[-1], true)});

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

void ElfSymbols::addDwarf(uint64_t Address, Description &D) {
  using Specifier = DILineInfoSpecifier;
  DIInliningInfo Info = Dwarf->getInliningInfoForAddress(
      {Address, SectionedAddress::UndefSection},
      {Options.Lines ? Specifier::FileLineInfoKind::AbsoluteFilePath
                     : Specifier::FileLineInfoKind::None,
       DINameKind::LinkageName});
  for (unsigned I = Info.getNumberOfFrames(); I--;) {
    const DILineInfo &Line = Info.getFrame(I);
    bool IsOutermost = I + 1 == Info.getNumberOfFrames();
    if (!IsOutermost || D.Frames.empty()) {
      if (Line.FunctionName == DILineInfo::BadString)
        continue;
      D.Frames.push_back({Line.FunctionName});
    }
    if (Line.FileName != DILineInfo::BadString) {
      D.Frames.back().File = Line.FileName;
      D.Frames.back().Line = Line.Line;
    }
  }
}

Description ElfSymbols::describe(const Location &L) {
  // A return address belongs to the call before it, which may be the last
  // instruction of its function.
  uint64_t Offset = L.Offset - L.IsReturnAddress;
  if (L.IsReturnAddress && elf().getEMachine() == ELF::EM_ARM)
    Offset -= L.Offset & 1; // the Thumb bit
  auto In = find_if(Sections, [&](const CodeSection &S) {
    return Offset - S.Offset < S.Size;
  });
  if (In == Sections.end())
    return {};
  uint64_t Address = Offset - In->Offset + In->Address;

  Description D;
  if (In->IsPlt) {
    if (!Plt)
      readPlt();
    auto Stub = std::make_reverse_iterator(Plt->upper_bound(Address));
    bool HasName = Stub != Plt->rend() && Stub->first >= In->Address &&
                   !Stub->second.empty();
    D.Frames.push_back({(HasName ? Stub->second.str() : FileName) + "@plt"});
    return D;
  }
  const Range *Symbol = symbolAt(Address);
  // A signal handler returns to the very start of its trampoline.
  if (!Symbol && L.IsReturnAddress && (Symbol = symbolAt(Address + 1)))
    ++Address;
  if (Symbol)
    D.Frames.push_back({Symbol->Name.str()});
  if (Dwarf)
    addDwarf(Address, D);
  return D.Frames.empty() ? describeUnnamed(Address, *In) : D;
}

std::unique_ptr<Symbols> openElfSymbols(const Module &M,
                                        const SymbolOptions &Options) {
  std::optional<ElfFile> Binary = findBinary(M, Options);
  if (!Binary)
    return nullptr;
  return std::make_unique<ElfSymbols>(M, std::move(*Binary), Options);
}

} // namespace fpchain::report
