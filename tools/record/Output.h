// The profile: a perf.data file that is whole after every flush.
#ifndef FPCHAIN_TOOLS_RECORD_OUTPUT_H
#define FPCHAIN_TOOLS_RECORD_OUTPUT_H

#include "formats/PerfEncoder.h"
#include "record/SavedFiles.h"
#include "record/Tasks.h"

#include <deque>
#include <unordered_set>

namespace fpchain::record {

/// The samples of one event of the file.
struct Series {
  perf_event_attr Attr;
  /// If it is not empty, it replaces the name that perf would give the event.
  std::string Name;
  uint64_t Id;

  uint64_t Samples = 0, Whole = 0, Cut = 0;
  /// The sum of their weights.
  uint64_t Weight = 0;
  /// Engines add to this, and the next flush writes it.
  uint64_t Lost = 0;
  uint64_t LostInFile = 0;
};

class Output : public Observer {
public:
  /// Adds a software event, before `open`. With a Period of 0, each sample has
  /// a weight of its own.
  Series &addSeries(uint64_t Config, uint64_t Period, std::string Name = {});

  /// Throws a Failure, as does flush.
  void open(const std::string &Path, bool HasKernelFrames);
  const std::string &path() const { return Path; }
  /// The counts of the first series, or of all probes.
  Series total() const;

  /// Times must not go back; one that does is moved forward.
  void sample(Series &To, const Process &P, pid_t Tid, Nanoseconds Time,
              const Stack &User, const std::vector<uint64_t> &KernelPcs = {},
              uint64_t Weight = 0);

  bool wantsFlush() const { return Buffer.size() > (1 << 20) / 8; }
  void flush();
  /// Flushes, and waits for the files that are being saved.
  void close();
  const std::set<std::string> &touchedFiles() const { return Saved->InPlace; }

  void threadStarted(Process &P, pid_t Tid, pid_t ParentTid,
                     Nanoseconds Time) override;
  void threadNamed(Process &P, pid_t Tid, const std::string &Name, bool ByExec,
                   Nanoseconds Time) override;
  void threadExited(Process &P, pid_t Tid, Nanoseconds Time) override;
  void mapped(Process &P, const Region &R, Nanoseconds Time) override;

  /// For perfdata::Encoder.
  uint64_t *reserve(size_t Words);
  /// Has Encode write one record that is not a sample. Returns its header,
  /// which is valid until the next record.
  perf_event_header &
  write(const std::function<void(perfdata::Encoder<Output> &)> &Encode,
        const Series *For = nullptr);
  perfdata::Origin origin(pid_t Pid, pid_t Tid, Nanoseconds Time);

  explicit Output(const Tasks &Targets) : Targets(Targets) {}

private:
  bool hasIds() const { return AllSeries.size() > 1; }
  std::string preamble();
  void writeName(const Series &S);
  void writeKernelMapping();
  void writePythonNames(const Process &P, const Stack &User, Nanoseconds Time);
  void writeAt(uint64_t Offset, const void *Data, size_t Size);

  const Tasks &Targets;
  std::string Path;
  Descriptor File;
  std::deque<Series> AllSeries;
  std::optional<SavedFiles> Saved;
  /// The Python frames that the file names, by process.
  std::map<pid_t, std::unordered_set<Word>> NamedPcs;
  std::set<std::string> Warned;
  std::vector<uint64_t> Buffer;
  perfdata::Section Data = {};
  perfdata::Trailer Trailer = {};
  Nanoseconds LastTime = 0;
};

} // namespace fpchain::record

#endif
