#include "Dwarf.h"
#include "Binaries.h"
#include "Console.h"

#include "llvm/DebugInfo/DWARF/DWARFCompileUnit.h"
#include "llvm/Support/Compression.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace llvm::dwarf;

namespace fpchain::report {

static std::unique_ptr<DWARFContext> openContext(const ElfFile &File,
                                                 const std::string &Package) {
  return DWARFContext::create(File.object(),
                              DWARFContext::ProcessDebugRelocations::Ignore,
                              nullptr, Package, consumeError, consumeError);
}

/// GNU's older compression, which LLVM no longer reads: a section is renamed to
/// .zdebug_*, and holds "ZLIB", its size in big-endian, and the stream.
static StringMap<std::unique_ptr<MemoryBuffer>> unpackAll(const ElfFile &File) {
  constexpr uint64_t HeaderBytes = 12, MaxRatio = 1032; // deflate's limit
  StringMap<std::unique_ptr<MemoryBuffer>> Sections;
  for (object::SectionRef Section : File.object().sections()) {
    StringRef Name = orEmpty(Section.getName());
    if (Name.starts_with(".debug_"))
      Sections[Name.drop_front()] = MemoryBuffer::getMemBuffer(
          orEmpty(Section.getContents()), "", /*RequiresNullTerminator=*/false);
    if (!Name.starts_with(".zdebug_"))
      continue;
    StringRef Bytes = orEmpty(Section.getContents());
    if (Bytes.size() < HeaderBytes)
      continue;
    uint64_t Size = support::endian::read64be(Bytes.data() + 4);
    SmallVector<uint8_t, 0> Plain;
    if (Size <= Bytes.size() * MaxRatio &&
        !errorToBool(compression::zlib::decompress(
            arrayRefFromStringRef(Bytes.substr(HeaderBytes)), Plain, Size)))
      Sections[Name.drop_front(2)] =
          MemoryBuffer::getMemBufferCopy(toStringRef(Plain));
  }
  return Sections;
}

bool Dwarf::isIn(const ElfFile &File) {
  return !File.section(".debug_info").empty() ||
         !File.section(".zdebug_info").empty();
}

/// Where a .dwo or .dwp file may have been put when it was shipped.
std::vector<std::string> Dwarf::placesOf(StringRef Name) const {
  std::vector<std::string> Folders = Options.roots();
  for (const ElfFile *File : {&Debug, &Code.File})
    Folders.insert(Folders.begin(), sys::path::parent_path(File->path()).str());
  std::vector<std::string> Places;
  for (const std::string &Folder : Folders)
    for (StringRef Tail : {Name, sys::path::filename(Name)})
      Places.push_back((Folder + "/" + Tail).str());
  return Places;
}

static std::string firstFile(ArrayRef<std::string> Paths) {
  for (const std::string &Path : Paths)
    if (sys::fs::is_regular_file(Path))
      return Path;
  return "";
}

Dwarf::Dwarf(const Binary &Code, const ElfFile &Debug,
             const SymbolOptions &Options)
    : Code(Code), Debug(Debug), Options(Options) {
  if (Debug.section(".zdebug_info").empty()) {
    Context = openContext(Debug, firstFile(placesOf(Code.Name + ".dwp")));
  } else {
    Unpacked = unpackAll(Debug);
    Context = DWARFContext::create(Unpacked, Debug.object().getBytesInAddress(),
                                   /*isLittleEndian=*/true, consumeError,
                                   consumeError);
  }
  if ((SupplementFile = findSupplement(Debug, Options)))
    Supplement = openContext(*SupplementFile, "");
  else if (StringRef Name = supplementName(Debug); !Name.empty())
    warn("cannot find " + Name + ", which is a part of the debug information " +
         "of " + Code.Name + "; some inlined frames are missing");
}

/// LLVM tries the package, then the folder of the compilation, then the place
/// that it is given. It checks the unit's hash in each.
void Dwarf::openSplitUnit(DWARFUnit &Skeleton) {
  DWARFDie Unit = Skeleton.getUnitDIE();
  StringRef Name = toStringRef(Unit.find({DW_AT_dwo_name, DW_AT_GNU_dwo_name}));
  if (Name.empty())
    return;
  std::vector<std::string> Places = placesOf(Name);
  StringRef Folder = toStringRef(Unit.find(DW_AT_comp_dir));
  if (!Options.Sysroot.empty())
    Places.push_back((Options.Sysroot + "/" +
                      (Name.starts_with("/") ? "" : Folder) + "/" + Name)
                         .str());
  if (!Skeleton.getNonSkeletonUnitDIE(true, firstFile(Places))
           .getDwarfUnit()
           ->isDWOUnit() &&
      !std::exchange(HasWarned, true))
    warn("cannot find " + Name + " or " + Code.Name + ".dwp as they were " +
         "built; some inlined frames are missing");
}

/// As DWARFDie::findRecursively, but into the supplement too.
StringRef Dwarf::findName(DWARFDie Die, ArrayRef<Attribute> Kinds) const {
  constexpr unsigned MaxLinks = 8;
  for (unsigned Links = 0; Die && Links < MaxLinks; ++Links) {
    if (std::optional<DWARFFormValue> Name = Die.find(Kinds)) {
      if (!is_contained({DW_FORM_GNU_strp_alt, DW_FORM_strp_sup},
                        Name->getForm()))
        return toStringRef(Name);
      uint64_t Offset = Name->getRawUValue();
      return Supplement->getStringExtractor().getCStrRef(&Offset);
    }
    auto Link = Die.find({DW_AT_abstract_origin, DW_AT_specification});
    if (!Link)
      break;
    bool Leaves =
        is_contained({DW_FORM_GNU_ref_alt, DW_FORM_ref_sup4, DW_FORM_ref_sup8},
                     Link->getForm());
    Die = Leaves ? Supplement->getDIEForOffset(Link->getRawUValue())
                 : Die.getAttributeValueAsReferencedDie(*Link);
  }
  return "";
}

/// GNU's linkers leave a function that they discard at address 0 or 1, from
/// where a long one reaches over real code.
static bool wasDiscarded(DWARFDie Function, uint64_t Address) {
  auto Ranges = expectedToOptional(Function.getAddressRanges());
  return Ranges && any_of(*Ranges, [&](const DWARFAddressRange &Range) {
           return Range.LowPC <= 1 && Address < Range.HighPC;
         });
}

void Dwarf::describe(uint64_t Address, Description &D) {
  DWARFUnit *Unit = Context->getCompileUnitForCodeAddress(Address);
  if (!Unit)
    return;
  if (Opened.insert(Unit).second)
    openSplitUnit(*Unit);
  SmallVector<DWARFDie, 4> Chain;
  Unit->getInlinedChainForAddress(Address, Chain);
  if (!Chain.empty() && wasDiscarded(Chain.back(), Address))
    return;
  using Specifier = DILineInfoSpecifier;
  DIInliningInfo Info = Context->getInliningInfoForAddress(
      {Address, object::SectionedAddress::UndefSection},
      {Options.Lines ? Specifier::FileLineInfoKind::AbsoluteFilePath
                     : Specifier::FileLineInfoKind::None,
       DINameKind::LinkageName});

  for (unsigned I = Info.getNumberOfFrames(); I--;) {
    const DILineInfo &Line = Info.getFrame(I);
    bool IsOutermost = I + 1 == Info.getNumberOfFrames();
    if (!IsOutermost || D.Frames.empty()) {
      StringRef Name = Line.FunctionName;
      if (Supplement && I < Chain.size() &&
          (Name = findName(Chain[I],
                           {DW_AT_linkage_name, DW_AT_MIPS_linkage_name}))
              .empty())
        Name = findName(Chain[I], DW_AT_name);
      if (Name.empty() || Name == DILineInfo::BadString)
        continue;
      D.Frames.push_back({Name.str()});
    }
    if (Line.FileName != DILineInfo::BadString) {
      D.Frames.back().File = Line.FileName;
      D.Frames.back().Line = Line.Line;
    }
  }
}

} // namespace fpchain::report
