// Finds profiles that the command line does not name. The sampler writes a file
// for each process, so a run may have many.
#ifndef FPCHAIN_TOOLS_REPORT_RUNFILES_H
#define FPCHAIN_TOOLS_REPORT_RUNFILES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include <string>
#include <vector>

namespace fpchain::report {

/// The newest fpchain-*.data or perf.data in the current folder.
llvm::Expected<std::string> newestProfile();

/// The files beside \p Paths that other processes of the same runs wrote.
std::vector<std::string> otherFilesOfRuns(llvm::ArrayRef<std::string> Paths);

} // namespace fpchain::report

#endif
