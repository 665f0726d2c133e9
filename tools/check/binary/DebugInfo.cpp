#include "check/binary/DebugInfo.h"

#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/CrashRecoveryContext.h"

using namespace llvm;
using namespace llvm::object;

namespace fpchain::check {

DebugInfo::DebugInfo(StringRef Bytes, StringRef Path,
                     const DebugSearch &Search) {
  CrashRecoveryContext().RunSafely([&] {
    Own = expectedToOptional(ElfFile::parse({Bytes, Path}));
    if (Own && !Path.empty() && !Own->object().isRelocatableObject() &&
        Own->section(".debug_line").empty())
      Separate = findDebugFile(*Own, Search);
  });
}

DebugInfo::~DebugInfo() = default;

std::pair<std::string, unsigned>
DebugInfo::lineAt(uint64_t Address, std::optional<unsigned> Section) {
  std::optional<DILineInfo> Line;
  // LLVM's DWARF reader gives up on some damage by ending the process.
  HasFailed = HasFailed || !Own || !CrashRecoveryContext().RunSafely([&] {
    if (!Dwarf)
      Dwarf =
          DWARFContext::create((Separate ? Separate : Own)->object(),
                               DWARFContext::ProcessDebugRelocations::Process,
                               nullptr, "", consumeError, consumeError);
    Line = Dwarf->getLineInfoForAddress(
        {Address, Section ? *Section : SectionedAddress::UndefSection},
        {DILineInfoSpecifier::FileLineInfoKind::RelativeFilePath,
         DINameKind::None});
  });
  // Its state is unknown, so it is not even destroyed.
  if (HasFailed && Dwarf)
    BuryPointer(std::move(Dwarf));
  return Line && Line->Line ? std::pair(Line->FileName, unsigned(Line->Line))
                            : std::pair(std::string(), 0U);
}

} // namespace fpchain::check
