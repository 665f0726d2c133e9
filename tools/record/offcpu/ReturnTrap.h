// Gets all the registers of a sleeping thread without disturbing it: a hardware
// breakpoint samples them at the first instruction after its system call. The
// frames above that are as they were while it slept, and we have a copy.
#ifndef FPCHAIN_TOOLS_RECORD_OFFCPU_RETURNTRAP_H
#define FPCHAIN_TOOLS_RECORD_OFFCPU_RETURNTRAP_H

#include "record/offcpu/SleepingStack.h"

namespace fpchain::record {

class ReturnTrap {
public:
  /// Null where the kernel or the processor has no breakpoint for us.
  static std::unique_ptr<ReturnTrap> set(pid_t Tid, const BlockedCall &Call);
  ReturnTrap(Ring Hits, const perf_event_attr &Attr, SleepingStack Copy)
      : Hits(std::move(Hits)), Attr(Attr), Copy(std::move(Copy)) {}

  /// Nothing until the call has returned.
  std::optional<Stack> collect(Process &P);

  /// One call may wait many times before it returns, or a signal handler may
  /// jump out of it.
  bool isSetFor(const Process &P, pid_t Tid, const BlockedCall &Now) const {
    return Copy.isStillAt(P, Tid, Now);
  }

private:
  Ring Hits;
  perf_event_attr Attr;
  SleepingStack Copy;
};

} // namespace fpchain::record

#endif
