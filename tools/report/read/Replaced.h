// perf reads a file's build id when it has finished recording, by the path. So
// the id may be that of a file which took the place of the one that ran. The
// inodes in the records of mappings tell.
#ifndef FPCHAIN_TOOLS_REPORT_REPLACED_H
#define FPCHAIN_TOOLS_REPORT_REPLACED_H

#include "Profile.h"

namespace fpchain::report {

using ModulesByPath = llvm::StringMap<std::set<uint32_t>>;

/// Takes the build id from each such module, and marks it as deleted.
void markReplacedFiles(llvm::StringRef ProfilePath, const ModulesByPath &Files,
                       Profile &P);

} // namespace fpchain::report

#endif
