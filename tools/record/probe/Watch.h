// A probe as a perf event, on one thread: a uprobe or a hardware breakpoint.
//
// Each hit leaves the registers and the top of the stack in a ring. Busy
// threads would fill any ring before the recorder got a turn, so the kernel
// also stops the thread: at every hit, which lets a deep stack be read in
// place, or once a ringful while its hits are frequent and its stacks short.
// The signal is SIGSTOP, which a program cannot block, handle or wait for.
#ifndef FPCHAIN_TOOLS_RECORD_PROBE_WATCH_H
#define FPCHAIN_TOOLS_RECORD_PROBE_WATCH_H

#include "record/probe/Hits.h"

namespace fpchain::record {

/// Why this user can have no such event here. Empty if they can.
std::string whyNoWatch(ProbeKind Kind);

class Watch {
public:
  /// Throws a Failure. For a thread that has gone, it does nothing.
  Watch(ProbeKind Kind, const Place &At, pid_t Tid, Hits &To);
  Watch(const Watch &) = delete;
  /// Records what is left, and counts as lost what the ring had no room for.
  ~Watch();

  /// The thread has stopped, by this descriptor's signal.
  void serve(const StoppedThread &Thread, int Sender);
  /// Records the hits that no stop is about to.
  void catchUp();
  /// Goes back to a stop at every hit, which takes one breakpoint less.
  void slowDown();

private:
  Descriptor open(perf_event_attr Wanted, unsigned Period) const;
  void drain(const StoppedThread *AtLastHit);
  Stack walk(Process &P, const Record &R, const StoppedThread *Thread);

  Place At;
  pid_t Tid;
  Hits &To;
  std::string Path;
  perf_event_attr Attr;
  size_t RingBytes;
  std::optional<Ring> Copies;
  /// While it is open, it stops the thread in place of the event of Copies.
  Descriptor Brake;
  uint64_t Recorded = 0;
  /// The hits in a row for which a copy was enough, and the time of the first.
  uint64_t Calm = 0, Patience = 64;
  Nanoseconds CalmSince = 0;
};

} // namespace fpchain::record

#endif
