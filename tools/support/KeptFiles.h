// Copies of profiled programs and libraries, by build id, so that a profile
// keeps its names when they are rebuilt in place.
#ifndef FPCHAIN_TOOLS_SUPPORT_KEPTFILES_H
#define FPCHAIN_TOOLS_SUPPORT_KEPTFILES_H

#include "support/DebugFiles.h"

namespace fpchain {

/// Where the copy would be. Empty if there can be none.
std::string keptPath(llvm::StringRef Id, llvm::StringRef Suffix = "");

/// Copies \p File and its debug file, unless they are the system's or are kept
/// already. It is a courtesy, and says nothing if it fails.
void keepFile(const ElfFile &File, const DebugSearch &Search = {});

} // namespace fpchain

#endif
