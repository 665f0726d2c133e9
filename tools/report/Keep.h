// Saves what a profile needs to keep its names after a rebuild.
#ifndef FPCHAIN_TOOLS_REPORT_KEEP_H
#define FPCHAIN_TOOLS_REPORT_KEEP_H

#include "llvm/Support/Error.h"

namespace fpchain::report {

/// Keeps a copy of each file that the profile at \p Path has samples in.
llvm::Error keepFilesOfProfile(const std::string &Path);

} // namespace fpchain::report

#endif
