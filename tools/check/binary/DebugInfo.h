// Source lines, from a file's own DWARF or from its separate debug file.
// They are a courtesy: where they cannot be read, a finding has none.
#ifndef FPCHAIN_TOOLS_CHECK_BINARY_DEBUGINFO_H
#define FPCHAIN_TOOLS_CHECK_BINARY_DEBUGINFO_H

#include "support/DebugFiles.h"

namespace llvm {
class DWARFContext;
} // namespace llvm

namespace fpchain::check {

class DebugInfo {
public:
  /// Bytes are those of the file at Path, or of a member if Path is empty.
  DebugInfo(llvm::StringRef Bytes, llvm::StringRef Path, const DebugSearch &);
  ~DebugInfo();

  /// The file that its symbols were split off into, if it is installed.
  llvm::StringRef separateFile() const {
    return Separate ? Separate->bytes() : "";
  }
  /// The file and line, or a line of 0. In an object file, give the offset in
  /// a section and its index.
  std::pair<std::string, unsigned> lineAt(uint64_t Address,
                                          std::optional<unsigned> Section);

private:
  std::optional<ElfFile> Own, Separate;
  bool HasFailed = false;
  std::unique_ptr<llvm::DWARFContext> Dwarf;
};

} // namespace fpchain::check

#endif
