// Finds and judges all functions of an image, on all cores.
#ifndef FPCHAIN_TOOLS_CHECK_FLOW_PROGRAM_H
#define FPCHAIN_TOOLS_CHECK_FLOW_PROGRAM_H

#include "check/Finding.h"
#include "check/binary/Unwind.h"

namespace fpchain::check {

struct JudgedFunction {
  Range Code;
  llvm::StringRef Name;
  Verdict Is;
  bool LinksRecord;
  std::vector<Finding> Findings; ///< The worst first.
};

/// The result is sorted by address, and does not depend on the scheduling.
std::vector<JudgedFunction> judgeFunctions(const Image &, const UnwindTables &,
                                           fpchain_layout);

} // namespace fpchain::check

#endif
