// What `fpchain check` can conclude. The identifiers are part of its output,
// and docs/check.md explains each.
#ifndef FPCHAIN_TOOLS_CHECK_FINDING_H
#define FPCHAIN_TOOLS_CHECK_FINDING_H

#include "llvm/ADT/StringRef.h"
#include <optional>
#include <string>

namespace fpchain::check {

/// From best to worst.
enum class Verdict : uint8_t { Keeps, Transparent, Undecided, Breaks };

llvm::StringRef verdictName(Verdict);

/// From worst to mildest.
enum class Problem : uint8_t {
  Clobbered,
  WrongLayout,
  MisplacedRecord,
  EarlyLink,
  OverwrittenRecord,
  ReleasedRecord,
  NotRestored,
  MissingRecord,
  StackSwitch,
  UnknownStack,
  UnknownJump,
  UnknownCode,
  UnreachedCode,
  TooComplex,
  CallWithoutRecord
};

struct ProblemInfo {
  llvm::StringRef Id;
  Verdict Implies;
  llvm::StringRef Fix;
};

const ProblemInfo &describe(Problem);
std::optional<Problem> findProblem(llvm::StringRef Id);

struct Finding {
  Problem What;
  uint64_t Pc;
  std::string Message;

  Verdict verdict() const { return describe(What).Implies; }
};

} // namespace fpchain::check

#endif
