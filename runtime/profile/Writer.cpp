#include "Writer.h"

#include "Mappings.h"
#include "Threads.h"

#include <sched.h>
#include <sys/stat.h>

namespace fpchain::profile {
namespace {

// Rounds start out frequent, and again whenever one finds something to do, so
// that little is lost of a short process or of a thread that had to be found.
// They are rarest while the program uses little CPU time to set them against.
constexpr Nanoseconds ShortestRound = 4 * Millisecond,
                      BusyRound = 100 * Millisecond,
                      IdleRound = 300 * Millisecond;

constexpr size_t StackBytes = 128 << 10;

// Between the writer and the program's threads.
std::atomic<uint32_t> Doorbell, Pending;
std::atomic<bool> Hurry;
std::atomic<int> WriterTid;
const Destination *Argument;
int Result;
bool SharesTables;
char *Stack;

// The writer's own.
Path FileName;
OpenMode FileMode;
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
  if (int Error = openOutput(FileName, FileMode))
    return Error;
  forgetMappings();
  writeMappings();
  return flushOutput();
}

bool canWrite() { return isOutputOpen() && !Failure; }

void drain() {
  Shared.Queue.drain([](Sample &S) {
    if (AwaitsFirstSample)
      fail(openFileNow());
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

int open(const Destination &Where) {
  pause();
  closeOutput();
  FileName.clear() << Where.Name.str();
  FileMode = Where.Mode;
  AwaitsFirstSample = Where.OnFirstSample;
  Failure = AwaitsFirstSample ? 0 : openFileNow();
  if (Failure) {
    if (Where.Warn)
      postWarning("write", FileName.str(), Failure);
    return Failure;
  }
  forgetThreadNames();
  resume();
  Hurry = true;
  return 0;
}

[[noreturn]] void exitThread(int Status) {
  for (;;)
    sys(SYS_exit, Status);
}

void reply(int Error) {
  Result = Error;
  Pending = uint32_t(Command::None);
  wakeAll(Pending);
}

void obey(Command C) {
  switch (C) {
  case Command::None:
    return;
  case Command::Open:
    return reply(open(*Argument));
  case Command::Resume:
    if (!Failure)
      resume();
    return reply(Failure);
  case Command::Pause:
    pause();
    return reply(Failure);
  case Command::Quit:
    pause();
    closeEvents();
    closeOutput();
    reply(Failure);
    exitThread(0);
  }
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

/// Takes the time since the last round, and returns the time until the next.
Nanoseconds doRound(Nanoseconds Interval) {
  static Nanoseconds SampledBefore;
  bool Soon;
  int Threads = surveyThreads(Soon);
  allowMappingsLookup();
  drain();
  flush();
  Nanoseconds Work = Sampled - SampledBefore;
  SampledBefore = Sampled;
  if (Threads == fewestThreads() && !Work)
    exitIfAlone();
  if (Shared.Sampling) {
    if (claimSampleSignal()) {
      skipLostTime();
      Soon = true;
    }
    watchForBlockedThreads();
    // The clocks go on until a handler has printed the warning.
    if (Failure && !hasPostedWarning())
      stopClocks();
  }
  Nanoseconds Longest = Work > Interval / 2 ? BusyRound : IdleRound;
  return Soon ? ShortestRound : 2 * Interval < Longest ? 2 * Interval : Longest;
}

/// Serves the handlers that are waiting for their libraries to be written.
void answerHandlers() {
  uint32_t Ticket = currentMappingsTicket();
  if (isAnswered(Ticket))
    return;
  if (AwaitsFirstSample)
    fail(openFileNow());
  drain();
  if (canWrite())
    writeMappings();
  answer(Ticket);
}

[[noreturn]] void runWriter() {
  WriterTid = threadId();
  if (!detachFromProgram(SharesTables)) {
    reply(EPERM);
    exitThread(0);
  }
  reply(0);

  Nanoseconds Interval = ShortestRound, NextRound = 0;
  for (int ReapAt = 0;;) {
    uint32_t Rung = Doorbell;
    obey(Command(Pending.load()));
    answerHandlers();
    if (Shared.Queue.wantsDraining()) {
      drain();
      flush();
    }
    Nanoseconds Now = readClock(CLOCK_MONOTONIC);
    if (Hurry.exchange(false)) {
      Interval = ShortestRound;
      if (!NextRound || NextRound > Now + Interval)
        NextRound = Now + Interval;
    }
    if (Now >= NextRound) {
      Interval = doRound(Interval);
      NextRound = Now + Interval;
    }
    // Threads can come and go far faster than rounds.
    if (countKnownThreads() >= ReapAt) {
      removeExitedThreads();
      ReapAt = 2 * countKnownThreads() + 16;
    }
    if (Shared.Sampling)
      openEvents();
    waitWhileEqual(Doorbell, Rung, NextRound - Now);
  }
}

int awaitReply(int Tid) {
  while (uint32_t C = Pending) {
    waitWhileEqual(Pending, C, 100 * Millisecond);
    // A seccomp filter can kill a single thread.
    if (!threadExists(Shared.Pid, Tid) && Pending)
      return ESRCH;
  }
  return Result;
}

/// Until the kernel has released it, it counts as a thread and uses its stack.
void awaitExit() {
  while (threadExists(Shared.Pid, WriterTid))
    sleepFor(Millisecond / 20);
  WriterTid = 0;
}

int cloneWriter(bool Share) {
  SharesTables = Share;
  long Flags = CLONE_VM | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM;
  if (Share)
    Flags |= CLONE_FILES | CLONE_FS;
  // The writer replies once it has let go of the program's files, and does not
  // look for a command before that.
  Pending = uint32_t(Command::Resume);
  SignalsBlocked ForGood;
  long Tid = fpchain_clone(Flags, Stack + StackBytes - 16, runWriter);
  if (Tid < 0)
    return int(-Tid);
  int Error = awaitReply(int(Tid));
  if (Error)
    awaitExit();
  return Error;
}

} // namespace

int startWriter() {
  if (!Stack && !(Stack = mapMemory(StackBytes)))
    return ENOMEM;
  // qemu-user and Valgrind take only the flags of pthread_create, and then
  // unshare. Containers forbid unshare, but take any flags.
  int Error = cloneWriter(true);
  return Error == EPERM || Error == ESRCH ? cloneWriter(false) : Error;
}

int runCommand(Command C, const Destination *Where) {
  Argument = Where;
  Pending = uint32_t(C);
  wakeWriter();
  int Error = awaitReply(WriterTid);
  if (C == Command::Quit)
    awaitExit();
  return Error;
}

bool hasWriter() { return WriterTid; }

void forgetWriter() {
  WriterTid = 0;
  Failure = 0;
  forgetOutput();
  forgetMappings();
}

int writerThreadId() { return WriterTid; }

void wakeWriter() {
  ++Doorbell;
  wakeAll(Doorbell);
}

void hurryWriter() {
  Hurry = true;
  wakeWriter();
}

} // namespace fpchain::profile
