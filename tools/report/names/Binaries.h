// Finds the ELF files that a profile names. A name taken from the wrong build
// is worse than none, so build ids must agree.
#ifndef FPCHAIN_TOOLS_REPORT_BINARIES_H
#define FPCHAIN_TOOLS_REPORT_BINARIES_H

#include "Profile.h"
#include "support/DebugFiles.h"

namespace fpchain::report {

/// A module's file, or one that lies within it, as a library does in an APK.
struct Binary {
  ElfFile File;
  std::string Name;  ///< Without its folder.
  uint64_t Base = 0; ///< Where it begins in the module's file.
  std::vector<Module::Segment> Code = {};

  /// The file's own address for an offset in the module, if that is code.
  std::optional<uint64_t> addressOf(uint64_t Offset) const;
};

class Binaries {
public:
  /// Unless \p IsQuiet, it warns once of each file that is missing or has
  /// changed since it was profiled.
  explicit Binaries(const DebugSearch &Search, bool IsQuiet = false)
      : Search(Search), IsQuiet(IsQuiet) {}

  /// The file whose code is at \p Offset in \p M; null if there is none.
  const Binary *find(const Module &M, uint64_t Offset);
  /// All that hold code of \p M.
  llvm::ArrayRef<Binary> all(const Module &M);

private:
  struct Found {
    std::unique_ptr<llvm::MemoryBuffer> Archive;
    std::vector<Binary> Files;
    std::optional<ElfFile> DebugOnly; ///< The last resort.
    std::string Change; ///< How the first file of another build differs.
  };

  bool tryPlace(const Module &M, const std::string &Place, Found &Result) const;
  std::string search(const Module &M, Found &Result) const;

  const DebugSearch &Search;
  bool IsQuiet;
  std::map<std::tuple<std::string, std::string, bool>, Found> Known;
};

// How each kind of file gives the places of its code. See Placement.cpp.

/// \p File is the module's, or a copy of it that may be stripped of its code.
Binary placeFile(const Module &M, ElfFile File);
/// Appends the ELF files in \p Archive that \p M mapped and \p Files lacks.
void placeMembers(const Module &M, llvm::MemoryBufferRef Archive,
                  std::vector<Binary> &Files);

} // namespace fpchain::report

#endif
