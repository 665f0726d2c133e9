// Switches each thread's perf event and timer on and off.
//
// A sample during a handler on the program's signal stack puts a second frame
// of the kernel's there, for which a small stack has no room. Blocking the
// signal is no remedy: a handler may leave by longjmp, throw or exec, and then
// libc could never cancel the thread. So such a handler holds the clocks
// instead. If it does not return, the writer finds out when it has left.
#ifndef FPCHAIN_RUNTIME_PROFILE_CLOCKS_H
#define FPCHAIN_RUNTIME_PROFILE_CLOCKS_H

#include "Threads.h"

#pragma GCC visibility push(hidden)

namespace fpchain::profile {

/// Creates the timer, stopped. The writer adds the event.
void openClocks(Thread &T);
void closeClocks(Thread &T);
/// Under TableLock.
void updateTimer(Thread &T);

inline bool isOnSmallStack(const stack_t &Setting) {
  return (Setting.ss_flags & SS_ONSTACK) &&
         Setting.ss_size < RoomySignalStackBytes;
}

// For a thread's own clocks, with signals blocked.

/// Stops the timer, under TableLock. Returns false within another hold.
bool markHeld(Thread &T, uintptr_t Frame, int DeferredSignal);
/// Returns whether no signal can come any more. The writer may be stopped.
bool awaitSilence(Thread &T);
void endHold(Thread &T);

// For the writer.

/// Opens the events that are missing, and closes those that are refused.
void updateEvents();
void closeEvents();
void startClocks();
void stopClocks();
/// Ends the holds of handlers that have left without returning.
void reviewHolds();
/// The signals of a thread that has blocked them would queue up until the
/// kernel sends a fatal SIGIO in their place. Returns whether any is muted.
bool muteBlockedThreads();
/// After signals were lost, keeps the gap from being taken for kernel time.
void skipLostTime();

} // namespace fpchain::profile

#pragma GCC visibility pop

#endif
