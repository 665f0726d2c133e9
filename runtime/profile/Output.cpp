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

perfdata::Trailer Trailer;
bool OwnsTrailer; // whether the header says that there is one

// The limit on growth: an average size for a sample, and a reserve. Samples
// that would exceed it are dropped, and the next deep one is given their
// weight.
constexpr uint32_t AverageSampleBytes = 4 << 10, ReserveBytes = 32 << 20;
uint32_t CreditBytes;
uint64_t Thinned;
Nanoseconds ThinnedWeight;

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

/// One write, so that the header is never half true.
void publish(uint64_t Bytes, bool WithTrailer) {
  constexpr size_t From = offsetof(perfdata::FileHeader, Data.Size);
  perfdata::FileHeader Header;
  Header.Data.Size = PublishedBytes = Bytes;
  Header.EventTypes = {0, 0};
  Header.Features[0] = WithTrailer ? perfdata::Trailer::Feature : 0;
  writeAt(From, reinterpret_cast<char *>(&Header) + From,
          offsetof(perfdata::FileHeader, Features[1]) - From);
  OwnsTrailer = WithTrailer;
}

void writeBuffer() {
  if (OwnsTrailer)
    publish(PublishedBytes, /*WithTrailer=*/false);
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
  P.Stamp.RunPid = Shared.RunPid;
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

/// The name, then NAME.PID, NAME.PID.2 and so on.
const char *candidate(const Path &Name, int Index, Path &Result) {
  Result.clear() << Name.str();
  if (Index > 0)
    Result << '.' << int(Shared.Pid);
  if (Index > 1)
    Result << '.' << Index;
  return Result.str();
}

/// Reads the start of the open file. False unless it was written in this boot.
bool readPreamble(Preamble &Found, const perfdata::Stamp &Own) {
  return readAt(Fd, 0, &Found, sizeof Found) &&
         sameBytes(Found.Stamp.Magic, Own.Magic, sizeof Own.Magic) &&
         Found.Stamp.BootHash == Own.BootHash;
}

bool isSameProcess(const perfdata::Stamp &A, const perfdata::Stamp &B) {
  return A.Pid == B.Pid && A.StartTicks == B.StartTicks;
}

/// Opens the file that this process wrote, if there is one.
bool adoptFile(const Path &Name, const perfdata::Stamp &Own, Path &Chosen) {
  for (int Index = 0;; ++Index) {
    Fd = openFile(candidate(Name, Index, Chosen), OpenFlags);
    if (Fd < 0 && Index > 0)
      return false;
    Preamble Found;
    if (readPreamble(Found, Own) && isSameProcess(Found.Stamp, Own)) {
      lockFile();
      DataBytes = Found.Header.Data.Size;
      OwnsTrailer =
          Found.Header.Features[0] &&
          readAt(Fd, sizeof Found + DataBytes, &Trailer, sizeof Trailer);
      return true;
    }
    sys(SYS_close, Fd);
  }
}

/// Sets Fd, perhaps to a negated errno value.
void createFile(const Path &Name, const perfdata::Stamp &Own, Spared Spare,
                Path &Chosen) {
  for (int Index = 0;; ++Index) {
    if ((Fd = openFile(candidate(Name, Index, Chosen), OpenFlags | O_CREAT)) <
        0)
      return;
    Preamble Found;
    if (lockFile() &&
        (Spare == Spared::None || !readPreamble(Found, Own) ||
         isSameProcess(Found.Stamp, Own) ||
         (Spare == Spared::OfThisRun && Found.Stamp.RunPid != Own.RunPid)))
      return;
    sys(SYS_close, Fd);
  }
}

void writeAncestors() {
  for (size_t I = sizeof Shared.Ancestors / sizeof(int); I--;) {
    uint32_t Parent = Shared.Ancestors[I],
             Child = I ? Shared.Ancestors[I - 1] : int(Shared.Pid);
    if (Parent && Parent != Child)
      encode().task(PERF_RECORD_FORK, {Child, Child, nextOrigin().Time}, Parent,
                    Parent);
  }
}

/// Returns false if the sample is to be dropped. May add to its weight.
bool fitsLimit(size_t Depth, Nanoseconds &Weight) {
  uint32_t Bytes = perfdata::sampleBytes(Depth);
  if (CreditBytes < ReserveBytes)
    CreditBytes += AverageSampleBytes;
  if (Bytes > CreditBytes) {
    ++Thinned;
    ThinnedWeight += Weight;
    return false;
  }
  CreditBytes -= Bytes;
  if (Bytes > AverageSampleBytes) {
    Weight += ThinnedWeight;
    ThinnedWeight = 0;
  }
  return true;
}

} // namespace

int openOutput(Path &Name, OpenMode Mode, Spared Spare) {
  closeOutput();
  Preamble P;
  describeFile(P);
  DataBytes = Used = Error = 0;
  Thinned = ThinnedWeight = Trailer.FirstSampleTime = 0;
  CreditBytes = ReserveBytes;
  OwnsTrailer = false;
  Path Chosen;
  if (Mode != OpenMode::Continue || !adoptFile(Name, P.Stamp, Chosen))
    createFile(Name, P.Stamp, Spare, Chosen);
  Name.clear() << Chosen.str();
  if (Fd < 0)
    return -Fd;
  Open = true;
  PublishedBytes = DataBytes;
  LastTime = readClock(CLOCK_MONOTONIC);
  if (!DataBytes) {
    sys(SYS_ftruncate, Fd, 0);
    writeAt(0, &P, sizeof P);
    writeAncestors();
  }
  Lines Comm("/proc/self/comm");
  const char *Command = Comm.next();
  encode().threadName(nextOrigin(), Command ? Command : "",
                      /*ByExec=*/!Shared.Ancestors[0]);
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
    if (!fitsLimit(S.Depth, Weight))
      continue;
    encode().sample(nextOrigin(S.Tid, S.Time - Left), Weight, S.Misc, S.pcs(),
                    S.Depth);
    Trailer.LastSampleTime = LastTime;
    if (!Trailer.FirstSampleTime)
      Trailer.FirstSampleTime = LastTime;
  }
}

void writeDropped(uint64_t Samples) {
  encode().lostSamples(nextOrigin(), Samples);
}

int flushOutput() {
  if (Thinned)
    writeDropped(Thinned);
  Thinned = 0;
  if (Used) {
    encode().finishRound();
    writeBuffer();
  }
  if (DataBytes == PublishedBytes)
    return Error;
  Trailer.placeAt(sizeof(Preamble) + DataBytes);
  if (Trailer.FirstSampleTime)
    writeAt(sizeof(Preamble) + DataBytes, &Trailer, sizeof Trailer);
  // What was written before a failure counts too.
  int FirstError = Error;
  Error = 0;
  publish(DataBytes, Trailer.FirstSampleTime && !FirstError);
  return Error = FirstError ? FirstError : Error;
}

} // namespace fpchain::profile
