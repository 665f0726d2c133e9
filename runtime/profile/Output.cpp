#include "Output.h"

#include <sys/file.h>
#include <sys/stat.h>

namespace fpchain::profile {
namespace {

using perfdata::Preamble;

bool Open;
int Fd, Error;
uint64_t DataBytes, PublishedBytes;
/// Times rise strictly, so that sorting by time keeps the file's order.
Nanoseconds LastTime;

uint64_t Buffer[(128 << 10) / 8];
size_t Used; // in words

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

struct Sink {
  uint64_t *reserve(size_t Words) {
    if (Used + Words > sizeof Buffer / 8)
      writeBuffer();
    Used += Words;
    return Buffer + Used - Words;
  }
} ToBuffer;

perfdata::Encoder<Sink> encode() { return perfdata::Encoder(ToBuffer); }

perfdata::Origin nextOrigin(uint32_t Tid = Shared.Pid, Nanoseconds Time = 0) {
  LastTime = Time > LastTime ? Time : LastTime + 1;
  return {uint32_t(Shared.Pid), Tid, LastTime};
}

void describeFile(Preamble &P) {
  perf_event_attr Attr;
  perfdata::describeCpuClock(Attr, Shared.Hz);
  P.describe(Attr);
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
  encode().threadName(nextOrigin(), Command ? Command : "", /*ByExec=*/true);
  return flushOutput();
}

bool isOutputOpen() { return Open; }

void closeOutput() {
  if (Open)
    sys(SYS_close, Fd);
  forgetOutput();
}

void forgetOutput() { Open = false; }

void writeMapping(const Mapping &M) { encode().mapping(nextOrigin(), M); }

void writeSample(Sample &S) {
  if (S.Renamed)
    encode().threadName(nextOrigin(S.Tid), S.Name, /*ByExec=*/false);
  // One record an interval, so that counting records agrees with weighing them.
  Nanoseconds Left = S.Weight;
  for (uint32_t Count = S.Intervals; Count; --Count) {
    Nanoseconds Weight = divide(Left, Count);
    Left -= Weight;
    encode().sample(nextOrigin(S.Tid, S.Time - Left), Weight, S.Misc, S.pcs(),
                    S.Depth);
  }
}

void writeDropped(uint64_t Samples) {
  encode().lostSamples(nextOrigin(), Samples);
}

int flushOutput() {
  if (Used) {
    encode().finishRound();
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
