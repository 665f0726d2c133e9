// Small rules that every source of names shares.
#ifndef FPCHAIN_TOOLS_REPORT_FILES_H
#define FPCHAIN_TOOLS_REPORT_FILES_H

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include <cstdlib>

namespace fpchain::report {

/// Paths come from the profile, and to open a pipe or a device could hang.
inline std::unique_ptr<llvm::MemoryBuffer>
readRegularFile(const llvm::Twine &Path) {
  if (!llvm::sys::fs::is_regular_file(Path))
    return nullptr;
  auto Buffer = llvm::MemoryBuffer::getFile(Path, /*IsText=*/false,
                                            /*RequiresNullTerminator=*/false);
  return Buffer ? std::move(*Buffer) : nullptr;
}

/// perf keeps 20 bytes of a build id, and older versions pad it with zeros.
inline bool isSameBuildId(llvm::StringRef Recorded, llvm::StringRef Found) {
  return !Found.empty() &&
         Recorded.take_front(40).rtrim('0') == Found.take_front(40).rtrim('0');
}

/// Where `perf record` keeps its copy of a file; empty if there can be none.
inline std::string perfCachePath(llvm::StringRef BuildId,
                                 llvm::StringRef Kind) {
  const char *Home = std::getenv("HOME");
  if (!Home || BuildId.empty())
    return "";
  return (llvm::Twine(Home) + "/.debug/.build-id/" + BuildId.take_front(2) +
          "/" + BuildId.substr(2) + "/" + Kind)
      .str();
}

} // namespace fpchain::report

#endif
