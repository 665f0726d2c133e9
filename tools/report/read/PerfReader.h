// Replays the records of perf.data files into a profile.
#ifndef FPCHAIN_TOOLS_REPORT_PERFREADER_H
#define FPCHAIN_TOOLS_REPORT_PERFREADER_H

#include "Profile.h"

#include "llvm/Support/Error.h"

namespace fpchain::report {

/// Adds up the files. Damage past a file's header is a warning, and what came
/// before it is kept.
llvm::Error readPerfData(llvm::ArrayRef<std::string> Paths, Profile &P);

} // namespace fpchain::report

#endif
