// Makes stacks of the samples of one file. The user's part of a stack comes in
// one of four ways:
//
//   in the chain          perf record -g, and fpchain's own files
//   in a later record     --call-graph fp,defer; a cookie joins the two
//   as a list of calls    --call-graph lbr
//   as a copy to unwind   --call-graph dwarf
#ifndef FPCHAIN_TOOLS_REPORT_SAMPLEREADER_H
#define FPCHAIN_TOOLS_REPORT_SAMPLEREADER_H

#include "Copies.h"
#include "Locator.h"

#include <deque>

namespace fpchain::report {

class SampleReader {
public:
  SampleReader(llvm::StringRef Path, const PerfFile &File, Locator &Places,
               ProfileBuilder &Builder, const DebugSearch &Search)
      : Path(Path), File(File), Places(Places), Builder(Builder),
        Unwinder(Builder.P, Search) {}

  // Each returns false if its record is malformed.
  bool addSample(const Record &R);
  bool addDeferredChain(const Record &R);

  /// Adds the samples whose chains never came.
  void finish();

  /// The profile's event for the file's event \p Index, if it had samples.
  std::optional<uint32_t> sampledEvent(unsigned Index) const {
    return Index < EventIds.size() ? EventIds[Index] : std::nullopt;
  }

private:
  /// A sample on its way into the profile.
  struct Draft {
    Origin From;
    /// The profile's events that it counts for, each with its weight.
    llvm::SmallVector<std::pair<uint32_t, uint64_t>, 2> Weights;
    std::vector<uint32_t> Chain;
    Stack Traits;
    uint64_t Ip;
    bool IsInKernel;
    unsigned DepthLimit;
  };
  /// The chain that the samples of a thread with this cookie share.
  struct Deferred {
    std::vector<Draft> Waiting;
    std::optional<std::string> Chain;
  };

  uint32_t eventId(unsigned Index);
  uint32_t threadName(const PerfSample &S);
  void weigh(const PerfSample &S, Draft &D);
  void append(Draft &D, uint64_t Address, bool IsReturnAddress);
  std::optional<uint64_t> appendChain(Draft &D, llvm::StringRef Chain,
                                      bool InKernel, size_t MaxUserFrames);
  void appendCalls(Draft &D, llvm::StringRef Branches);
  void appendCopy(Draft &D, const PerfSample &S);
  void commit(Draft &D);
  Deferred &deferred(uint64_t Cookie);
  void dropOldestDeferred();

  llvm::StringRef Path;
  const PerfFile &File;
  Locator &Places;
  ProfileBuilder &Builder;
  Copies Unwinder;

  Draft Current;
  std::vector<std::optional<uint32_t>> EventIds;
  /// By counter and, if each thread counts for itself, by thread.
  std::map<std::pair<uint64_t, uint32_t>, uint64_t> LastValues;
  std::unordered_map<uint64_t, Deferred> ByCookie;
  std::deque<uint64_t> Cookies; ///< The oldest first.
  size_t DeferredBytes = 0;
  uint64_t Orphans = 0;
};

} // namespace fpchain::report

#endif
