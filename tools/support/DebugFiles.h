// Finds what was split off an ELF file. A name taken from the wrong build is
// worse than none, so a build id or a checksum must agree.
#ifndef FPCHAIN_TOOLS_SUPPORT_DEBUGFILES_H
#define FPCHAIN_TOOLS_SUPPORT_DEBUGFILES_H

#include "support/DebugSearch.h"
#include "support/ElfFile.h"

namespace fpchain {

/// Looks in each `.build-id` tree, in the caches of debuginfod's client, of
/// perf and of fpchain, and all through the user's folders: for a file with its
/// code, or else for its debug file.
std::optional<ElfFile> findBinaryById(llvm::StringRef Id, const DebugSearch &);
std::optional<ElfFile> findDebugFileById(llvm::StringRef Id,
                                         const DebugSearch &);

/// Goes by the build id, then by `.gnu_debuglink`, then takes an unstripped
/// copy, and last unpacks the symbols of `.gnu_debugdata`.
std::optional<ElfFile> findDebugFile(const ElfFile &Binary,
                                     const DebugSearch &);

/// The path by which \p Debug names the file that holds what `dwz -m` moved out
/// of it. Empty if it has none.
llvm::StringRef supplementName(const ElfFile &Debug);
std::optional<ElfFile> findSupplement(const ElfFile &Debug,
                                      const DebugSearch &);

/// Where `perf record` keeps its copy of a file; empty if there can be none.
std::string perfCachePath(llvm::StringRef Id, llvm::StringRef Kind);

} // namespace fpchain

#endif
