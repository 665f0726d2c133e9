// What an earlier run found, so that a later one fails only on what is new.
//
// A rebuild moves addresses, renumbers clones and may change a library's
// version, so a function is known by the stems of its file's name and its own.
// Folders tell apart files of one name. Functions without a name can only be
// counted.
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

  struct KnownFile {
    std::string Path, Target;
    unsigned Report;
    bool WasUnreadable;
    std::multimap<std::string, Known> Functions = {};

    unsigned likeness(const FileResult &) const;
    bool take(const ReportedFunction &, bool SameSize);
  };

  std::vector<std::vector<KnownFile *>> pair(llvm::ArrayRef<FileResult>);

  llvm::StringMap<std::vector<KnownFile>> ByStem;
  unsigned NumReports = 0;
};

} // namespace fpchain::check

#endif
