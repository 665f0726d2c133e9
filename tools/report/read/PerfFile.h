// The container of a perf.data: which events it records, and where their
// records are. tools/perf/Documentation/perf.data-file-format.txt in Linux
// describes it. It comes in three shapes:
//
//   file       header, attributes, records, then "features" such as build ids
//   pipe       a short header; attributes and features arrive as records
//   directory  a file named `data`, and more records in data.0, data.1, ...
#ifndef FPCHAIN_TOOLS_REPORT_PERFFILE_H
#define FPCHAIN_TOOLS_REPORT_PERFFILE_H

#include "RecordStream.h"

#include "llvm/ADT/StringMap.h"
#include <linux/perf_event.h>
#include <unordered_map>
#include <vector>

namespace fpchain::report {

struct PerfEvent {
  perf_event_attr Attr;
  std::string Name;

  bool isClock() const;
  /// Whether the processor kept the call stack: `--call-graph lbr`.
  bool hasCallBranches() const;
  /// Whether the user's stack is there only as a copy: `--call-graph dwarf`.
  bool hasStackCopies() const;
};

struct PerfSample {
  struct Counter {
    uint64_t Id, Value;
  };
  static constexpr unsigned BranchBytes = 24; // from, to and flags

  unsigned Event = 0;
  uint32_t Pid = 0, Tid = 0;
  uint64_t Ip = 0, TimeNs = 0, Period = 0;
  llvm::SmallVector<Counter, 4> Counters; ///< Totals since counting began.
  llvm::StringRef Chain;    ///< 64-bit addresses and context markers.
  llvm::StringRef Branches; ///< The latest first.
  llvm::StringRef Registers, StackCopy; ///< The user's.
};

class PerfFile {
public:
  /// The error of an empty file has the code no_message_available.
  static llvm::Expected<PerfFile> open(llvm::StringRef Path);

  /// Takes in a record that stands for a part of the header.
  void absorb(const Record &R);

  /// When a record of the kernel's happened; 0 if it does not say.
  uint64_t timeOf(const Record &R) const;
  std::optional<unsigned> eventOf(const Record &R) const;
  std::optional<unsigned> eventOfId(uint64_t Id) const;
  std::optional<PerfSample> decodeSample(const Record &R) const;

  std::vector<PerfEvent> Events;
  std::vector<RecordStream> Streams;
  llvm::StringMap<std::string> BuildIds; ///< By path.
  bool IsFromSampler = false;            ///< Its samples carry fpchain's marks.

private:
  llvm::Error readHeader(std::unique_ptr<InputFile> File);
  void addEvent(llvm::StringRef Attr, llvm::StringRef Ids);
  void addBuildId(uint16_t Misc, llvm::StringRef Body);
  void addFeature(uint64_t Feature, llvm::StringRef Body);

  std::unordered_map<uint64_t, unsigned> EventOfId;
};

} // namespace fpchain::report

#endif
