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
};

struct PerfSample {
  unsigned Event;
  uint32_t Pid, Tid;
  uint64_t Ip, Period;
  llvm::StringRef Chain; ///< 64-bit addresses and context markers.
};

class PerfFile {
public:
  static llvm::Expected<PerfFile> open(llvm::StringRef Path);

  /// Takes in a record that stands for a part of the header.
  void absorb(const Record &R);

  /// When a record of the kernel's happened; 0 if it does not say.
  uint64_t timeOf(const Record &R) const;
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
  std::optional<unsigned> eventOf(const Record &R) const;

  std::unordered_map<uint64_t, unsigned> EventOfId;
};

} // namespace fpchain::report

#endif
