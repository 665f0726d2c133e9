// The functions whose findings are known and accepted. Each line of a list is
//
//   FUNCTION [file=FILE] [problem=ID]   # a comment
//
// where FUNCTION and FILE may have wildcards.
#ifndef FPCHAIN_TOOLS_CHECK_EXCEPTIONS_H
#define FPCHAIN_TOOLS_CHECK_EXCEPTIONS_H

#include "check/Finding.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include <atomic>
#include <deque>

namespace fpchain::check {

class Exceptions {
public:
  /// Adds the entries of the list Text, which came from Path.
  llvm::Error parse(llvm::StringRef Path, llvm::StringRef Text);

  /// Whether an entry accepts the problem in a function that has these names
  /// and lies in a file that has those. Threads may call it at once.
  bool accepts(llvm::ArrayRef<std::string> Names,
               llvm::ArrayRef<llvm::StringRef> Files, Problem) const;
  /// "PATH:LINE" of each entry that has accepted nothing.
  std::vector<std::string> unused() const;

private:
  struct Entry {
    std::string Origin, Function, File = "*";
    std::optional<Problem> Only;
    mutable std::atomic<bool> IsUsed = false;
  };

  std::deque<Entry> Entries;
};

} // namespace fpchain::check

#endif
