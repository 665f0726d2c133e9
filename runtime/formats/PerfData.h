// The perf.data files that fpchain writes: perf's own layout, and the
// things that fpchain adds in places that perf does not look at. PerfEncoder.h
// writes them.
//
//   FileHeader | attributes, no ids | Stamp | records... | Trailer
//
// The header is rewritten at each flush, so the file is whole at every moment.
// New records overwrite the Trailer, which the header disowns meanwhile.
#ifndef FPCHAIN_RUNTIME_FORMATS_PERFDATA_H
#define FPCHAIN_RUNTIME_FORMATS_PERFDATA_H

#include <stddef.h>
#include <stdint.h>

namespace fpchain::perfdata {

struct Section {
  uint64_t Offset, Size;
};

struct FileHeader {
  char Magic[8]; // "PERFILE2"
  uint64_t Size;
  uint64_t AttrSize;
  Section Attrs, Data, EventTypes;
  uint64_t Features[4];
};

constexpr char StampMagic[8] = {'f', 'p', 'c', 'h', 'a', 'i', 'n', 1};

/// Ends where the data begins. It marks the file as fpchain's, and lets a
/// process know its own file after an exec.
struct Stamp {
  char Magic[8];
  uint32_t Pid;
  uint32_t RunPid;     // of the run's first process, or 0 if that is unknown
  uint64_t StartTicks; // field 22 of /proc/PID/stat
  uint64_t BootHash;
};

/// The one feature section, which `perf report --time 0%-10%` needs.
struct Trailer {
  /// For the header's first word of features: HEADER_SAMPLE_TIME.
  static constexpr uint64_t Feature = 1 << 21;

  Section Times; // of the next two fields
  uint64_t FirstSampleTime, LastSampleTime;

  void placeAt(uint64_t Offset) {
    Times = {Offset + sizeof Times, 2 * sizeof(uint64_t)};
  }
};

/// As it appears in a PERF_RECORD_MMAP2.
struct BuildId {
  uint8_t Size; // 0 if there is none
  uint8_t Reserved[3];
  uint8_t Bytes[20];
};

/// The most frames that fit in a record, rounded down.
constexpr size_t MaxDepth = 8000;

/// A record of perf's own. It lets a reader process the records so far, in
/// place of sorting the whole file.
constexpr uint32_t FinishedRound = 68;
/// A record that changes an event, and the kind that gives it a name.
constexpr uint32_t EventUpdate = 78, UpdateOfName = 2;

/// A Python frame is an address at which no code can be. A mapping of two bytes
/// there names it: "[python] FUNCTION (FILE:LINE)", with the length of FUNCTION
/// for its offset.
constexpr char PythonPrefix[] = "[python] ";
constexpr uint64_t pythonAddress(uint64_t Hash) {
  return uint64_t(1) << 62 | Hash >> 4 << 2;
}
constexpr bool isPythonAddress(uint64_t Address) { return Address >> 62 == 1; }

/// Bits in the misc field of a sample's header, in a stamped file only.
enum SampleMisc : uint16_t {
  /// With StackCut: it outran a copy of the stack, and not the record.
  CopyEnded = 1 << 6,
  /// Some frame is from a record that no table vouches for.
  OnTrust = 1 << 7,
  /// The time was spent in the kernel, entered from this stack.
  InKernel = 1 << 8,
  /// Why the walk ended; each sample has exactly one.
  StackBroken = 1 << 9,
  StackCut = 1 << 10,
  StackWhole = 1 << 11,
};

} // namespace fpchain::perfdata

#endif
