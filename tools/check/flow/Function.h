// Judges one function, by following every path from its entry.
#ifndef FPCHAIN_TOOLS_CHECK_FLOW_FUNCTION_H
#define FPCHAIN_TOOLS_CHECK_FLOW_FUNCTION_H

#include "check/Finding.h"
#include "check/binary/CodeMap.h"

#include "llvm/ADT/DenseMap.h"

namespace fpchain::check {

/// What a caller needs to know of a function.
struct Behavior {
  bool MayReturn = true;
  std::optional<int64_t> PoppedBytes; ///< Of its caller's arguments.

  bool operator==(const Behavior &Other) const {
    return MayReturn == Other.MayReturn && PoppedBytes == Other.PoppedBytes;
  }
};

/// What all functions of an image are judged against. It does not change while
/// any is being judged.
struct Surroundings {
  const Image &Binary;
  const UnwindTables &Unwind;
  const CodeMap &Map;
  fpchain_layout Layout;
  llvm::DenseMap<uint64_t, Behavior> Behaviors{}; ///< By address.
};

struct Analysis {
  uint64_t Pc = 0; ///< Of the entry, in the instruction set that made sense.
  std::vector<Finding> Findings; ///< The worst first.
  Behavior Does;
  bool LinksRecord = false, SavesFrameRegister = false;
  /// Paths disagreed about sp, so knowing the callees may change the verdict.
  bool IsUnbalanced = false;
  /// Some path meets bytes that are no instruction, or returns to nowhere.
  bool MakesNoSense = false;

  std::vector<uint64_t> Callees;    ///< The pcs that it calls.
  std::vector<uint64_t> Discovered; ///< Those, or tail calls, to unknown code.
  std::vector<uint64_t> Continues;  ///< Regions whose code is really its own.
  std::vector<Range> Covered;       ///< What it explains of unsized regions.

  Verdict verdict() const;
  void add(Finding);
};

Analysis analyzeFunction(const Surroundings &, const Region &, Lifter &);

/// The pc of the first thing in Code that is neither padding nor known data,
/// or its end. The instruction set is that of LikePc.
uint64_t skipFiller(const Image &, Lifter &, Range Code, uint64_t LikePc);

} // namespace fpchain::check

#endif
