#include "record/probe/llvm/DebugReader.h"

#include "record/probe/Name.h"
#include "report/names/Symbols.h"
#include "support/DebugFiles.h"

#include "llvm/DebugInfo/DWARF/DWARFContext.h"

using namespace llvm;
using namespace llvm::dwarf;

namespace fpchain::record {

static std::string demangle(const std::string &Symbol) {
  return report::demangleSymbol(Symbol);
}

static void addSymbols(const std::string &Path,
                       std::vector<FunctionSymbol> &To) {
  std::optional<ElfFile> File = ElfFile::open(Path);
  std::optional<ElfFile> Debug = File ? findDebugFile(*File, {}) : std::nullopt;
  if (!Debug)
    return;
  for (object::ELFSymbolRef S : Debug->object().symbols()) {
    bool IsIfunc = S.getELFType() == ELF::STT_GNU_IFUNC;
    uint64_t Address = expectedToOptional(S.getAddress()).value_or(0);
    if (Address && (IsIfunc || S.getELFType() == ELF::STT_FUNC))
      To.push_back({orEmpty(S.getName()).str(), Address, IsIfunc, S.getSize()});
  }
}

static StringRef symbolOf(DWARFDie Function) {
  return Function.getName(DINameKind::LinkageName);
}

/// Without a linkage name, as in line tables only, the scopes are not known.
static bool isNamed(DWARFDie Function, const FunctionName &Name,
                    const std::set<std::string> &Aliases, bool IsC) {
  StringRef Symbol = symbolOf(Function);
  if (Aliases.count(Symbol.str()) || Name.matches(Symbol))
    return true;
  return !IsC && !Function.getLinkageName() && Symbol == Name.identifier();
}

static std::set<std::string>
findInliners(const std::string &Path, const FunctionName &Name,
             const std::set<std::string> &Aliases) {
  constexpr size_t MaxShown = 3;
  std::optional<ElfFile> File = ElfFile::open(Path);
  if (File && File->section(".debug_info").empty())
    File = findDebugFile(*File, {});
  if (!File)
    return {};
  auto Context = DWARFContext::create(
      File->object(), DWARFContext::ProcessDebugRelocations::Ignore, nullptr,
      "", consumeError, consumeError);
  std::set<std::string> Callers;
  for (const auto &Skeleton : Context->compile_units()) {
    DWARFDie Top = Skeleton->getNonSkeletonUnitDIE(false);
    if (!Top)
      continue;
    bool IsC = isC(SourceLanguage(toUnsigned(Top.find(DW_AT_language), 0)));
    for (const DWARFDebugInfoEntry &Entry : Top.getDwarfUnit()->dies()) {
      DWARFDie Call(Top.getDwarfUnit(), &Entry);
      if (Call.getTag() != DW_TAG_inlined_subroutine ||
          !isNamed(Call, Name, Aliases, IsC))
        continue;
      DWARFDie Caller = Call.getParent();
      while (Caller && !Caller.isSubroutineDIE())
        Caller = Caller.getParent();
      // gcc may split a function and then inline the part, with no call in the
      // source.
      uint64_t Line = toUnsigned(Call.find(DW_AT_call_line), 0);
      if (!Caller || (symbolOf(Caller) == symbolOf(Call) &&
                      (!Line || Line == Call.getDeclLine())))
        continue;
      Callers.insert(report::demangleSymbol(symbolOf(Caller)));
      if (Callers.size() == MaxShown)
        return Callers;
    }
  }
  return Callers;
}

const DebugReader LlvmDebugReader = {demangle, addSymbols, findInliners};

} // namespace fpchain::record
