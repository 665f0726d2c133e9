#include "Recording.h"

#include "Clocks.h"
#include "Mappings.h"
#include "Python.h"

#include <sys/stat.h>

namespace fpchain::profile {
namespace {

Path FileName;
OpenMode FileMode;
Spared FileSpare;
bool AwaitsFirstSample;
int Failure;         // the errno value that ended writing
Nanoseconds Sampled; // what the samples and drops so far stand for
Nanoseconds SampledAtResume, CpuTimeAtResume;

Nanoseconds programCpuTime() {
  return readClock(CLOCK_PROCESS_CPUTIME_ID) -
         readClock(CLOCK_THREAD_CPUTIME_ID);
}

void fail(int Error) {
  if (Error && !Failure)
    postWarning("write", FileName.str(), Failure = Error);
}

int openFileNow() {
  AwaitsFirstSample = false;
  if (int Error = openOutput(FileName, FileMode, FileSpare))
    return Error;
  beginMappings();
  return flushOutput();
}

bool canWrite() { return isOutputOpen() && !Failure; }

void drain() {
  Shared.Queue.drain([](Sample &S) {
    if (AwaitsFirstSample)
      fail(openFileNow());
    if (S.IsCode) {
      if (canWrite() && S.IsName)
        writePythonName(S);
      else if (canWrite())
        writeLoadedCode(*reinterpret_cast<LoadedCode *>(S.pcs()));
      return;
    }
    Sampled += S.Weight;
    if (canWrite()) {
      writeMappingsFor(S);
      writeSample(S);
    }
  });
  if (uint32_t Dropped = Shared.Dropped.exchange(0); Dropped && canWrite()) {
    Sampled += Dropped * samplingInterval();
    writeDropped(Dropped);
  }
}

void flush() {
  if (canWrite())
    fail(flushOutput());
}

void resume() {
  if (Shared.Sampling)
    return;
  claimSampleSignal();
  discoverThreads();
  CpuTimeAtResume = programCpuTime();
  SampledAtResume = Sampled;
  startClocks();
}

void pause() {
  if (!Shared.Sampling)
    return;
  Nanoseconds Spent = programCpuTime() - CpuTimeAtResume;
  stopClocks();
  drain();
  // Each thread leaves part of an interval over. Much more than that is threads
  // that were too short to sample, or that blocked the signal.
  int64_t Unsampled = int64_t(Spent - (Sampled - SampledAtResume));
  if (canWrite() && Unsampled > int64_t(divide(Spent, 20) +
                                        4 * (Shared.Period + Shared.Tick)))
    writeDropped(divide(Unsampled, samplingInterval()));
  flush();
}

/// A program whose threads all leave by the exit system call ends with the last
/// one's status, which would be the writer's.
void exitIfAlone() {
  TaskState Main = readMainThreadState();
  // A thread that is gone may have made another since the list was read.
  if (!Main.Exited || discoverThreads() != fewestThreads())
    return;
  pause();
  exitThread(Main.ExitStatus >> 8);
}

/// Returns how many threads the process has. Sets Found if some are new.
int surveyThreads(bool &Found) {
  // Asking about each thread is most of a round's cost. This folder's status
  // tells whether there is need: it has a link for each thread, and the
  // process's user. Now and then, one thread may just have replaced another.
  static unsigned Surveys;
  struct statx Folder;
  bool Blind = sys(SYS_statx, AT_FDCWD, "/proc/self/task", 0,
                   STATX_NLINK | STATX_UID, &Folder);
  if (Blind || Folder.stx_uid)
    followCredentials();
  int Threads = Blind ? 0 : int(Folder.stx_nlink) - 2;
  if (Threads != countKnownThreads() + 1 || ++Surveys % 4 == 0)
    removeExitedThreads();
  int Known = countKnownThreads();
  if (Threads != Known + 1)
    Threads = discoverThreads();
  Found = countKnownThreads() > Known;
  return Threads;
}

/// A thread that blocks the signal shows as CPU time without samples.
void watchForBlockedThreads() {
  static int64_t GapAtCheck;
  static bool AnyMuted;
  int64_t Gap = int64_t(programCpuTime() - Sampled);
  if (!AnyMuted && Gap >= GapAtCheck &&
      Gap < GapAtCheck + int64_t(BusyRound / 4))
    return;
  GapAtCheck = Gap;
  AnyMuted = muteBlockedThreads();
}

} // namespace

int openRecording(const Destination &Where) {
  pause();
  closeOutput();
  FileName.clear() << Where.Name.str();
  FileMode = Where.Mode;
  FileSpare = Where.Spare;
  AwaitsFirstSample = Where.OnFirstSample;
  Failure = AwaitsFirstSample ? 0 : openFileNow();
  if (Failure) {
    if (Where.Warn)
      postWarning("write", FileName.str(), Failure);
    return Failure;
  }
  forgetThreadNames();
  forgetPythonNames();
  resume();
  return 0;
}

int resumeRecording() {
  if (!Failure)
    resume();
  return Failure;
}

int pauseRecording() {
  pause();
  return Failure;
}

int closeRecording() {
  pause();
  closeEvents();
  // The program may be about to lock its memory.
  Shared.Queue.shrink();
  drain();
  drain();
  flush();
  closeOutput();
  return Failure;
}

void serveHandlers() {
  if (uint32_t Ticket = currentMappingsTicket(); !isAnswered(Ticket)) {
    drain();
    answer(Ticket);
  }
  if (Shared.Queue.wantsDraining()) {
    drain();
    flush();
  }
}

Nanoseconds doRound(Nanoseconds Interval) {
  static Nanoseconds SampledBefore;
  bool Soon;
  int Threads = surveyThreads(Soon);
  drain();
  Nanoseconds Work = Sampled - SampledBefore;
  if (Work && canWrite())
    refreshMappings();
  flush();
  SampledBefore = Sampled;
  if (Threads == fewestThreads() && !Work)
    exitIfAlone();
  if (Shared.Sampling) {
    if (claimSampleSignal()) {
      skipLostTime();
      Soon = true;
    }
    watchForBlockedThreads();
    reviewHolds();
    // The clocks go on until a handler has printed the warning.
    if (Failure && !hasPostedWarning())
      stopClocks();
  }
  Nanoseconds Longest = Work > Interval / 2 ? BusyRound : IdleRound;
  return Soon ? ShortestRound : 2 * Interval < Longest ? 2 * Interval : Longest;
}

void parkIfAsked(Parking &P) {
  if (P.State != Parking::Asked)
    return;
  bool WasSampling = Shared.Sampling;
  pause();
  closeEvents();
  Nanoseconds Before = programCpuTime();
  P.wait();
  if (!WasSampling)
    return;
  if (uint64_t Missed = divide(programCpuTime() - Before, samplingInterval());
      Missed && canWrite())
    writeDropped(Missed);
  resume();
}

void forgetRecording() {
  Failure = 0;
  forgetOutput();
  forgetAnnounced();
  forgetPythonNames();
}

} // namespace fpchain::profile
