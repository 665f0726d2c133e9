// Gets all the registers of a sleeping thread by stopping it for a moment. That
// is done only in a call that loses nothing by a restart.
#ifndef FPCHAIN_TOOLS_RECORD_OFFCPU_PAUSEDCALL_H
#define FPCHAIN_TOOLS_RECORD_OFFCPU_PAUSEDCALL_H

#include "record/offcpu/SleepingStack.h"

namespace fpchain::record {

struct PausedCall {
  /// Nothing unless it was the stop that woke the thread.
  static std::optional<PausedCall> take(Process &P, pid_t Tid);

  /// Whether the thread has only gone back to sleep in the same call.
  bool goesOnAs(const Process &P, pid_t Tid, const BlockedCall &Now) const {
    return readStatus(Tid).Switches == SwitchesBefore + 2 &&
           Copy.isStillAt(P, Tid, Now);
  }

  SleepingStack Copy;
  uint64_t SwitchesBefore;
  Stack User;
};

} // namespace fpchain::record

#endif
