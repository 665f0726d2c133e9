// What an earlier run found, so that a later one fails only on what is new.
//
// A rebuild moves addresses, renumbers clones and may change a library's
// version, so a function is known by the stems of its file's name and its own.
// Those without a name can only be counted.
#ifndef FPCHAIN_TOOLS_CHECK_BASELINE_H
#define FPCHAIN_TOOLS_CHECK_BASELINE_H

#include "check/Result.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"
#include <map>

namespace fpchain::check {

class Baseline {
public:
  /// Adds the report that --json wrote to Path.
  llvm::Error read(llvm::StringRef Path);

  /// Marks what was known already. Each known finding serves once.
  void apply(llvm::MutableArrayRef<FileResult>);

private:
  struct Known {
    Verdict Is;
    uint64_t Size;
  };

  bool take(const FileResult &, const ReportedFunction &, bool SameSize);

  std::multimap<std::pair<std::string, std::string>, Known> Functions;
  llvm::StringMap<unsigned> Unreadable;
};

} // namespace fpchain::check

#endif
