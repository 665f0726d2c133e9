// --process, --thread and --time.
#ifndef FPCHAIN_TOOLS_REPORT_FILTER_H
#define FPCHAIN_TOOLS_REPORT_FILTER_H

#include "Subject.h"

#include "llvm/Support/Error.h"

namespace fpchain::report {

struct Filter {
  /// Each a name or a number.
  std::vector<std::string> Processes, Threads;
  uint64_t FromNs = 0, ToNs = UINT64_MAX;

  bool hasRange() const { return FromNs != 0 || ToNs != UINT64_MAX; }
  bool isEmpty() const {
    return Processes.empty() && Threads.empty() && !hasRange();
  }

  /// Takes FROM-TO. Returns what is wrong with it, or nothing.
  std::string setRange(llvm::StringRef Text);

  /// Drops the other samples, which \p S must have kept, and sets its span.
  llvm::Error apply(Subject &S) const;
};

} // namespace fpchain::report

#endif
