// Turns values into the bytes of the file that PerfData.h describes. It calls
// nothing, so the sampler and the recorder both use it.
#ifndef FPCHAIN_RUNTIME_FORMATS_PERFENCODER_H
#define FPCHAIN_RUNTIME_FORMATS_PERFENCODER_H

#include "base/Freestanding.h"
#include "formats/PerfData.h"

#include <linux/limits.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <time.h>

#pragma GCC visibility push(hidden)

namespace fpchain::perfdata {

/// The attributes of a CPU clock whose records Encoder writes. Another event
/// changes its type, its config and its rate.
inline void describeCpuClock(perf_event_attr &Attr, uint64_t Hz) {
  base::zeroBytes(&Attr, sizeof Attr);
  Attr.type = PERF_TYPE_SOFTWARE;
  Attr.config = PERF_COUNT_SW_CPU_CLOCK;
  Attr.freq = true;
  Attr.sample_freq = Hz;
  Attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                     PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN;
  Attr.sample_id_all = Attr.mmap = Attr.mmap2 = Attr.build_id = true;
  Attr.comm = Attr.comm_exec = true;
  // No address is in the kernel, so perf need not ask for its symbols.
  Attr.exclude_kernel = Attr.exclude_callchain_kernel = true;
  Attr.use_clockid = true;
  Attr.clockid = CLOCK_MONOTONIC;
  Attr.sample_max_stack = MaxDepth;
}

/// All that comes before the records.
struct Preamble {
  FileHeader Header;
  /// Of a fixed size, whatever the kernel's headers have grown to.
  alignas(8) char Attr[PERF_ATTR_SIZE_VER5];
  Section Ids;
  perfdata::Stamp Stamp;

  /// Leaves Header.Data.Size and the process in Stamp to the caller.
  void describe(perf_event_attr &Event) {
    base::zeroBytes(this, sizeof *this);
    base::copyBytes(Header.Magic, "PERFILE2", sizeof Header.Magic);
    Header.Size = sizeof Header;
    Header.AttrSize = sizeof Attr + sizeof Ids;
    Header.Attrs = {offsetof(Preamble, Attr), Header.AttrSize};
    Header.Data.Offset = sizeof *this;
    Event.size = sizeof Attr;
    base::copyBytes(Attr, &Event, sizeof Attr);
    base::copyBytes(Stamp.Magic, StampMagic, sizeof Stamp.Magic);
  }
};

/// Whom a record is about, and when it happened by CLOCK_MONOTONIC.
struct Origin {
  uint32_t Pid, Tid;
  uint64_t Time;
};

/// Executable memory.
struct Mapping {
  uint64_t Start, End, Offset;
  const char *Name;
  BuildId Id;
};

constexpr size_t sampleBytes(size_t Depth) { return 8 * (7 + Depth); }

/// Sink has `uint64_t *reserve(size_t Words)`, which appends to the data.
template <class Sink> class Encoder {
public:
  explicit Encoder(Sink &To) : To(To) {}

  /// Every entry of Pcs but the first reads as a return address, so an exact pc
  /// there is given plus 1. Depth is from 1 to MaxDepth. Misc is SampleMisc.
  template <class Address>
  void sample(const Origin &From, uint64_t Period, uint16_t Misc,
              const Address *Pcs, size_t Depth) {
    uint64_t *At = begin(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER | Misc,
                         sampleBytes(Depth) / 8 - 1);
    *At++ = Pcs[0];
    *At++ = pack(From.Pid, From.Tid);
    *At++ = From.Time;
    *At++ = Period;
    *At++ = 1 + Depth;
    *At++ = PERF_CONTEXT_USER;
    for (size_t I = 0; I != Depth; ++I)
      At[I] = Pcs[I];
  }

  void mapping(const Origin &From, const Mapping &M) {
    uint64_t Fields[] = {pack(From.Pid, From.Tid),
                         M.Start,
                         M.End - M.Start,
                         M.Offset,
                         0, // a build id, or else no device and no inode
                         0,
                         0,
                         pack(PROT_READ | PROT_EXEC, MAP_PRIVATE)};
    base::copyBytes(&Fields[4], &M.Id, sizeof M.Id);
    uint16_t Misc = M.Id.Size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0;
    record(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER | Misc, From, Fields,
           M.Name);
  }

  /// A reader forgets the process's mappings at an exec.
  void threadName(const Origin &From, const char *Name, bool ByExec) {
    record(PERF_RECORD_COMM, ByExec ? PERF_RECORD_MISC_COMM_EXEC : 0, From,
           {pack(From.Pid, From.Tid)}, Name);
  }

  /// Type is PERF_RECORD_FORK or PERF_RECORD_EXIT.
  void task(uint32_t Type, const Origin &From, uint32_t ParentPid,
            uint32_t ParentTid) {
    record(Type, 0, From,
           {pack(From.Pid, ParentPid), pack(From.Tid, ParentTid), From.Time});
  }

  void lostSamples(const Origin &From, uint64_t Count) {
    record(PERF_RECORD_LOST_SAMPLES, 0, From, {Count});
  }

  void finishRound() { begin(FinishedRound, 0, 0); }

private:
  static uint64_t pack(uint32_t First, uint32_t Second) {
    return First | uint64_t(Second) << 32;
  }

  /// Returns the space for the words that follow the record's header.
  uint64_t *begin(uint32_t Type, uint16_t Misc, size_t Words) {
    uint64_t *Record = To.reserve(++Words);
    *Record = pack(Type, Misc | 8 * Words << 16);
    return Record + 1;
  }

  /// A record that is not a sample: fixed fields, a name if it has one, and the
  /// origin that sample_id_all asks for.
  template <size_t Words>
  void record(uint32_t Type, uint16_t Misc, const Origin &From,
              const uint64_t (&Fields)[Words], const char *Name = nullptr) {
    size_t Length = 0;
    while (Name && Name[Length] && Length != PATH_MAX - 1)
      ++Length;
    size_t NameWords = Name ? Length / 8 + 1 : 0;
    uint64_t *At = begin(Type, Misc, Words + NameWords + 2);
    for (uint64_t Field : Fields)
      *At++ = Field;
    if (Name) {
      At[NameWords - 1] = 0;
      base::copyBytes(At, Name, Length);
      At += NameWords;
    }
    *At++ = pack(From.Pid, From.Tid);
    *At = From.Time;
  }

  Sink &To;
};

} // namespace fpchain::perfdata

#pragma GCC visibility pop

#endif
