// Says which files a run under the sampler has written.
#ifndef FPCHAIN_TOOLS_RECORD_SIGNAL_OUTCOME_H
#define FPCHAIN_TOOLS_RECORD_SIGNAL_OUTCOME_H

#include "llvm/ADT/StringRef.h"

namespace fpchain::record {

/// Pid is the run's first process, and Pattern the value of FPCHAIN_OUTPUT.
void printOutcome(llvm::StringRef Pattern, uint32_t Pid,
                  llvm::StringRef Program);

} // namespace fpchain::record

#endif
