#include "Output.h"

#include "PerfData.h"

#include <linux/perf_event.h>
#include <stddef.h>
#include <sys/file.h>
#include <sys/stat.h>

namespace fpchain::profile {
namespace {

// Fixed, whatever the kernel's headers have grown to.
constexpr size_t AttrBytes = PERF_ATTR_SIZE_VER5;

/// All that comes before the records.
struct Preamble {
  perfdata::FileHeader Header;
  alignas(8) char Attr[AttrBytes];
  perfdata::Section Ids;
  perfdata::Stamp Stamp;
};

/// Lets perf process the records so far, in place of sorting the whole file.
constexpr uint32_t FinishedRound = 68;

bool Open;
int Fd, Error;
uint64_t DataBytes, PublishedBytes;
/// Times rise strictly, so that sorting by time keeps the file's order.
Nanoseconds LastTime;

uint64_t Buffer[(128 << 10) / 8];
size_t Used; // in words

uint64_t pack(uint32_t First, uint32_t Second) {
  return First | uint64_t(Second) << 32;
}

void writeAt(uint64_t Offset, const void *Data, size_t Bytes) {
  const char *At = static_cast<const char *>(Data);
  long Result = Error ? 0 : seekFile(Fd, Offset);
  for (; !Error && Bytes && Result >= 0; At += Result, Bytes -= Result)
    if (!(Result = sys(SYS_write, Fd, At, Bytes)))
      Error = ENOSPC;
  if (Result < 0)
    Error = int(-Result);
}

void writeBuffer() {
  writeAt(sizeof(Preamble) + DataBytes, Buffer, 8 * Used);
  if (!Error)
    DataBytes += 8 * Used;
  Used = 0;
}

/// Returns the space for the words that follow the record's header.
uint64_t *beginRecord(uint32_t Type, uint16_t Misc, size_t Words) {
  ++Words;
  if (Used + Words > sizeof Buffer / 8)
    writeBuffer();
  uint64_t *Record = Buffer + Used;
  Used += Words;
  *Record = pack(Type, Misc | 8 * Words << 16);
  return Record + 1;
}

Nanoseconds nextTime(Nanoseconds Wanted = 0) {
  return LastTime = Wanted > LastTime ? Wanted : LastTime + 1;
}

/// Writes a record that is not a sample: fixed fields, a name if it has one,
/// and the thread and time that sample_id_all asks for.
template <size_t Words>
void writeRecord(uint32_t Type, uint16_t Misc, int Tid,
                 const uint64_t (&Fields)[Words], const char *Name = nullptr) {
  size_t Length = 0;
  while (Name && Name[Length] && Length != PATH_MAX - 1)
    ++Length;
  size_t NameWords = Name ? Length / 8 + 1 : 0;
  uint64_t *At = beginRecord(Type, Misc, Words + NameWords + 2);
  for (uint64_t Field : Fields)
    *At++ = Field;
  if (Name) {
    At[NameWords - 1] = 0;
    copyBytes(At, Name, Length);
    At += NameWords;
  }
  *At++ = pack(Shared.Pid, Tid);
  *At = nextTime();
}

void writeName(int Tid, const char *Name, uint16_t Misc) {
  writeRecord(PERF_RECORD_COMM, Misc, Tid, {pack(Shared.Pid, Tid)}, Name);
}

void describeFile(Preamble &P) {
  __builtin_memset_inline(&P, 0, sizeof P);
  copyBytes(P.Header.Magic, "PERFILE2", 8);
  P.Header.Size = sizeof P.Header;
  P.Header.AttrSize = sizeof P.Attr + sizeof P.Ids;
  P.Header.Attrs = {offsetof(Preamble, Attr), P.Header.AttrSize};
  P.Header.Data.Offset = sizeof P;

  perf_event_attr Attr;
  __builtin_memset_inline(&Attr, 0, sizeof Attr);
  Attr.size = AttrBytes;
  Attr.type = PERF_TYPE_SOFTWARE;
  Attr.config = PERF_COUNT_SW_CPU_CLOCK;
  Attr.freq = true;
  Attr.sample_freq = Shared.Hz;
  Attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                     PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN;
  Attr.sample_id_all = Attr.mmap = Attr.mmap2 = Attr.build_id = true;
  Attr.comm = Attr.comm_exec = true;
  // No address is in the kernel, so perf need not ask for its symbols.
  Attr.exclude_kernel = Attr.exclude_callchain_kernel = true;
  Attr.use_clockid = true;
  Attr.clockid = CLOCK_MONOTONIC;
  Attr.sample_max_stack = MaxDepth;
  copyBytes(P.Attr, &Attr, AttrBytes);

  copyBytes(P.Stamp.Magic, perfdata::StampMagic, sizeof P.Stamp.Magic);
  P.Stamp.Pid = Shared.Pid;
  P.Stamp.StartTicks = readMainThreadState().StartTicks;
  Lines BootId("/proc/sys/kernel/random/boot_id");
  if (const char *Line = BootId.next())
    P.Stamp.BootHash = mixText(0, Line);
}

/// Returns false if another process is writing the file.
bool lockFile() {
  struct statx Status;
  bool IsDevice = !sys(SYS_statx, Fd, "", AT_EMPTY_PATH, STATX_TYPE, &Status) &&
                  !S_ISREG(Status.stx_mode);
  return IsDevice || sys(SYS_flock, Fd, LOCK_EX | LOCK_NB) != -EWOULDBLOCK;
}

constexpr int OpenFlags = O_RDWR | O_NONBLOCK | O_NOCTTY;

/// Opens the file if this process wrote it.
bool adoptFile(const char *Name, const perfdata::Stamp &Stamp) {
  if ((Fd = openFile(Name, OpenFlags)) < 0)
    return false;
  Preamble Found;
  if (readAt(Fd, 0, &Found, sizeof Found) &&
      sameBytes(&Found.Stamp, &Stamp, sizeof Stamp)) {
    DataBytes = Found.Header.Data.Size;
    lockFile();
    return true;
  }
  sys(SYS_close, Fd);
  return false;
}

/// Sets Fd, perhaps to a negated errno value. Returns whether it took Fallback.
bool chooseFile(const char *Name, const char *Fallback, OpenMode Mode,
                const perfdata::Stamp &Stamp) {
  if (Mode == OpenMode::Continue && adoptFile(Name, Stamp))
    return false;
  if (Mode == OpenMode::Continue && adoptFile(Fallback, Stamp))
    return true;
  Fd = openFile(Name, OpenFlags | O_CREAT);
  if (Fd < 0 || lockFile())
    return false;
  sys(SYS_close, Fd);
  Fd = openFile(Fallback, OpenFlags | O_CREAT);
  return true;
}

} // namespace

int openOutput(Path &Name, OpenMode Mode) {
  closeOutput();
  Preamble P;
  describeFile(P);
  DataBytes = Used = Error = 0;
  Path Fallback;
  Fallback.clear() << Name.str() << '.' << int(Shared.Pid);
  if (chooseFile(Name.str(), Fallback.str(), Mode, P.Stamp))
    Name.clear() << Fallback.str();
  if (Fd < 0)
    return -Fd;
  Open = true;
  PublishedBytes = DataBytes;
  if (!DataBytes) {
    sys(SYS_ftruncate, Fd, 0);
    writeAt(0, &P, sizeof P);
  }
  LastTime = readClock(CLOCK_MONOTONIC);
  Lines Comm("/proc/self/comm");
  const char *Command = Comm.next();
  writeName(Shared.Pid, Command ? Command : "", PERF_RECORD_MISC_COMM_EXEC);
  return flushOutput();
}

bool isOutputOpen() { return Open; }

void closeOutput() {
  if (Open)
    sys(SYS_close, Fd);
  forgetOutput();
}

void forgetOutput() { Open = false; }

void writeMapping(const Mapping &M) {
  uint64_t Fields[] = {pack(Shared.Pid, Shared.Pid),
                       M.Start,
                       M.End - M.Start,
                       M.Offset,
                       0, // a build id, or else no device and no inode
                       0,
                       0,
                       pack(PROT_READ | PROT_EXEC, MAP_PRIVATE)};
  copyBytes(&Fields[4], &M.Id, sizeof M.Id);
  uint16_t Misc = M.Id.Size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0;
  writeRecord(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER | Misc, Shared.Pid,
              Fields, M.Name);
}

void writeSample(Sample &S) {
  if (S.Renamed)
    writeName(int(S.Tid), S.Name, 0);
  // One record an interval, so that counting records agrees with weighing them.
  Nanoseconds Left = S.Weight;
  for (uint32_t Count = S.Intervals; Count; --Count) {
    Nanoseconds Weight = divide(Left, Count);
    Left -= Weight;
    uint64_t *At = beginRecord(PERF_RECORD_SAMPLE,
                               PERF_RECORD_MISC_USER | S.Misc, 6 + S.Depth);
    *At++ = S.pcs()[0];
    *At++ = pack(Shared.Pid, S.Tid);
    *At++ = nextTime(S.Time - Left);
    *At++ = Weight;
    *At++ = 1 + S.Depth;
    *At++ = PERF_CONTEXT_USER;
    for (size_t I = 0; I != S.Depth; ++I)
      At[I] = S.pcs()[I];
  }
}

void writeDropped(uint64_t Samples) {
  writeRecord(PERF_RECORD_LOST_SAMPLES, 0, Shared.Pid, {Samples});
}

int flushOutput() {
  if (Used) {
    beginRecord(FinishedRound, 0, 0);
    writeBuffer();
  }
  // What was written before a failure counts too.
  int FirstError = Error;
  Error = 0;
  if (DataBytes != PublishedBytes)
    writeAt(offsetof(Preamble, Header.Data.Size), &DataBytes, sizeof DataBytes);
  PublishedBytes = DataBytes;
  return Error = FirstError ? FirstError : Error;
}

} // namespace fpchain::profile
