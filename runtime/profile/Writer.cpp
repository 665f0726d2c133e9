#include "Writer.h"

#include "Clocks.h"
#include "Recording.h"

#include <sched.h>

namespace fpchain::profile {
namespace {

constexpr size_t StackBytes = 128 << 10;

// Between the writer and the program's threads.
std::atomic<uint32_t> Doorbell, Pending;
std::atomic<bool> Hurry;
std::atomic<int> WriterTid;
const Destination *Argument;
int Result;
bool SharesTables;
char *Stack;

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
    Hurry = true;
    return reply(openRecording(*Argument));
  case Command::Resume:
    return reply(resumeRecording());
  case Command::Pause:
    return reply(pauseRecording());
  case Command::Quit:
    reply(closeRecording());
    exitThread(0);
  }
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
    serveHandlers();
    parkIfAsked(*WritersParking);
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
    updateEvents();
    waitWhileEqual(Doorbell, Rung, NextRound - Now);
  }
}

int awaitReply(int Tid) {
  while (uint32_t C = Pending) {
    WritersParking.load()->release();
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
  long Tid = fpchain_clone(Flags, WritersParking.load(), runWriter);
  if (Tid < 0)
    return int(-Tid);
  int Error = awaitReply(int(Tid));
  if (Error)
    awaitExit();
  return Error;
}

} // namespace

int startWriter() {
  if (!Stack && !(Stack = mapMemory(StackBytes, MAP_SHARED)))
    return ENOMEM;
  WritersParking = reinterpret_cast<Parking *>(Stack + StackBytes) - 1;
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
  WritersParking = nullptr;
  // It is shared with the parent.
  if (Stack)
    sys(SYS_munmap, Stack, StackBytes);
  Stack = nullptr;
  forgetRecording();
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
