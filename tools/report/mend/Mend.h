// Corrects what perf's plain walk gets wrong at the two ends of a stack.
#ifndef FPCHAIN_TOOLS_REPORT_MEND_H
#define FPCHAIN_TOOLS_REPORT_MEND_H

#include "names/Binaries.h"

namespace fpchain::report {

/// Where the sampled function has no frame record, puts in the caller that was
/// skipped or, if that is not certain, a marker. It goes before symbolize.
void restoreCallers(Profile &P, llvm::ArrayRef<Event *> Events, Binaries &Files,
                    const DebugSearch &Search);

/// A walk that has lost the chain may read a pointer to code as a return
/// address. This drops those that begin a function from the outer end of each
/// broken stack in \p Stacks, and marks any other that follows no call.
void discountFalseFrames(Profile &P, llvm::ArrayRef<Stack *> Stacks,
                         Binaries &Files);

} // namespace fpchain::report

#endif
