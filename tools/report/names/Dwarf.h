// Inlined frames and source lines. LLVM reads the DWARF; this finds the pieces
// that were split off it, and follows the references that dwz leaves.
#ifndef FPCHAIN_TOOLS_REPORT_DWARF_H
#define FPCHAIN_TOOLS_REPORT_DWARF_H

#include "Symbols.h"
#include "support/ElfFile.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/DebugInfo/DWARF/DWARFContext.h"

namespace fpchain::report {

/// What cannot be parsed only costs the inlined frames.
class Dwarf {
public:
  /// \p Debug is \p Code itself, or its debug file.
  Dwarf(const Binary &Code, const ElfFile &Debug, const SymbolOptions &Options);

  static bool isIn(const ElfFile &File);

  /// Adds to \p D, which has the function's symbol if there is one.
  void describe(uint64_t Address, Description &D);

private:
  std::vector<std::string> placesOf(llvm::StringRef Name) const;
  void openSplitUnit(llvm::DWARFUnit &Skeleton);
  llvm::StringRef findName(llvm::DWARFDie Die,
                           llvm::ArrayRef<llvm::dwarf::Attribute> Kinds) const;

  const Binary &Code;
  const ElfFile &Debug;
  const SymbolOptions &Options;
  llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> Unpacked;
  std::optional<ElfFile> SupplementFile;
  std::unique_ptr<llvm::DWARFContext> Context, Supplement;
  llvm::DenseSet<const llvm::DWARFUnit *> Opened;
  bool HasWarned = false;
};

} // namespace fpchain::report

#endif
