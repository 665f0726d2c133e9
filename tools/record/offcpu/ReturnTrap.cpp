#include "record/offcpu/ReturnTrap.h"

#include "process/LiveMemory.h"
#include "record/events/EventSet.h"

#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>

namespace fpchain::record {

std::unique_ptr<ReturnTrap> ReturnTrap::set(pid_t Tid,
                                            const BlockedCall &Call) {
  perf_event_attr Attr = baseEvent(0);
  Attr.type = PERF_TYPE_BREAKPOINT;
  Attr.bp_type = HW_BREAKPOINT_X;
  Attr.bp_addr = Call.Pc;
  Attr.bp_len = sizeof(long);
  Attr.sample_period = 1;
  Attr.disabled = true;
  requestStack(Attr, 0);
  Ring Hits(openEvent(Attr, Tid, -1), getpagesize());
  // This enables it for one hit.
  if (!Hits || ioctl(*Hits.event(), PERF_EVENT_IOC_REFRESH, 1))
    return nullptr;
  return std::make_unique<ReturnTrap>(std::move(Hits), Attr,
                                      SleepingStack(Tid, Call));
}

std::optional<Stack> ReturnTrap::collect(Process &P) {
  std::optional<Record> Hit = Hits.front();
  if (!Hit || Hit->Type != PERF_RECORD_SAMPLE)
    return std::nullopt;
  LiveMemory Code(P.anyThread());
  unwind::Registers From = P.Space.registersFromPerf(
      Attr.sample_regs_user, Sample(*Hit, Attr).Registers, &Code);
  // A signal handler may have made the same call first.
  if (From.Values[P.Space.machine().Sp] != Copy.Call.Sp)
    return std::nullopt;
  return P.Space.walkCopy(From, Copy.Bytes, &Code);
}

} // namespace fpchain::record
