// The parts of the sampler, and the state that they share.
//
//   Control    start, stop, fork and exit; runs on the program's threads
//   Threads    a record and a signal stack for each thread
//   Clocks     each thread's perf event and timer
//   Ledger     the CPU time that each of its signals stands for
//   Handler    takes a sample and puts it in the Queue
//   Writer     a thread that owns every file descriptor: it finds threads,
//              opens their perf events, and empties the Queue into the Output
//   Recording  what that thread does with the Queue, round by round
//   Objects    describes a library when a handler first meets it
//   Mappings   tells the Output where code is loaded
//   Wrappers   keep the sampler away from some of the program's signal handlers
#ifndef FPCHAIN_RUNTIME_PROFILE_SAMPLER_H
#define FPCHAIN_RUNTIME_PROFILE_SAMPLER_H

#include "Queue.h"

#pragma GCC visibility push(hidden)

namespace fpchain::profile {

struct SharedState {
  /// The process that all this describes. It differs from getpid() after vfork,
  /// and after a fork that went around libc.
  std::atomic<int> Pid;
  std::atomic<bool> Sampling;

  /// The signal with which libc cancels threads. A program cannot handle, block
  /// or wait for it through libc, and every language runtime lets it through.
  int Signal;
  int Hz;
  Nanoseconds Period;
  Nanoseconds Tick; // of the scheduler; CPU-time timers are no finer
  /// Whether perf events are worth trying.
  std::atomic<bool> UseEvents;
  /// Whether a timer's signal can be trusted not to interrupt a system call.
  bool QuietTimers;
  /// Under qemu-user, which has a thread of its own in the process.
  bool Emulated;

  /// The first process of the run.
  int RunPid;
  /// Those that forked on the way from the last exec to here, the latest first.
  /// Generated code has its names in their perf maps.
  int Ancestors[8];

  SampleQueue Queue;
  /// Sampling intervals that found the queue full.
  std::atomic<uint32_t> Dropped;
};

extern SharedState Shared;

/// The CPU time that one record of the file stands for, more or less.
inline Nanoseconds samplingInterval() {
  return Shared.UseEvents || Shared.Period > Shared.Tick ? Shared.Period
                                                         : Shared.Tick;
}

/// qemu-user makes up /proc/self/stat.
inline TaskState readMainThreadState() {
  return readTaskState(Shared.Emulated ? TaskFile(Shared.Pid, "stat").str()
                                       : "/proc/self/stat");
}

/// What /proc lists for a program with one thread.
inline int fewestThreads() { return Shared.Emulated ? 3 : 2; }

/// Whether the signal is from one of the sampler's clocks, rather than libc's.
inline bool isFromClock(const siginfo_t &Info) {
  return Info.si_code == POLL_IN ||
         (Info.si_code == SI_TIMER && Info.si_value.sival_ptr == &Shared);
}

/// Queues a signal that was taken by mistake for the calling thread again.
void resendSignal(siginfo_t *Info);

/// An event that cannot queue its signal sends a fatal SIGIO in its place.
inline bool allowsEvents(uint64_t PendingSignalLimit) {
  return PendingSignalLimit >= uint64_t(Shared.Hz) + 256;
}

/// Installs the signal handler. Returns true if another was in its place.
bool claimSampleSignal();

/// The writer has no standard error, so it leaves its one warning for a thread
/// of the program to print. That happens only if file descriptor 2 is still the
/// file that it was at the start.
void rememberStandardError();
void postWarning(const char *Action, const char *Name, int Error);
void printPostedWarning();
bool hasPostedWarning();
void forgetPostedWarning();
/// Prints at once, if that neither blocks nor raises a signal.
void printWarning(const char *Text, size_t Bytes);

} // namespace fpchain::profile

#pragma GCC visibility pop

#endif
