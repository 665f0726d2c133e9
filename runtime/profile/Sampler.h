// The parts of the sampler, and the state that they share.
//
//   Control    start, stop, fork and exit; runs on the program's threads
//   Threads    a record and a signal stack for each thread
//   Ledger     the CPU time that each of its signals stands for
//   Handler    takes a sample and puts it in the Queue
//   Writer     a thread that owns every file descriptor: it finds threads,
//              opens their perf events, and empties the Queue into the Output
//   Mappings   tells the Output where code is loaded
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

  int Hz;
  Nanoseconds Period;
  Nanoseconds Tick; // of the scheduler; CPU-time timers are no finer
  /// Whether perf events are worth trying.
  std::atomic<bool> UseEvents;
  /// Whether a timer's signal can be trusted not to interrupt a system call.
  bool QuietTimers;
  /// Under qemu-user, which has a thread of its own in the process.
  bool Emulated;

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

} // namespace fpchain::profile

#pragma GCC visibility pop

#endif
