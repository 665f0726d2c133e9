// One kind of perf event, on many threads.
#ifndef FPCHAIN_TOOLS_RECORD_EVENTS_EVENTSET_H
#define FPCHAIN_TOOLS_RECORD_EVENTS_EVENTSET_H

#include "record/Tasks.h"
#include "record/events/Rings.h"

namespace fpchain::record {

/// Why this user can open no perf event, with the remedy. Empty if they can.
std::string whyNoEvents();
/// Whether events may count in the kernel and have its frames.
bool maySampleKernel();

/// Makes an event sample the user's registers and this much of the stack, and
/// the kernel's frames if it counts there.
void requestStack(perf_event_attr &Attr, uint32_t CopyBytes);

/// The fields that requestStack asks for, in a record that is being handled.
struct Sample {
  Sample(const Record &R, const perf_event_attr &Attr);

  std::vector<uint64_t> KernelPcs;
  /// As sample_regs_user lists them. Null if the thread has none.
  const uint64_t *Registers = nullptr;
  /// Shorter than was asked for if the kernel met a page that is not there.
  std::string_view Copy;
};

/// With Attr.inherit, the threads and processes that an added thread makes have
/// the event too.
class EventSet : public Observer {
public:
  EventSet(Tasks &Targets, RingSet &Buffers, const perf_event_attr &Attr,
           Rings::Handler Handle);
  EventSet(const EventSet &) = delete;
  ~EventSet() override;

  const perf_event_attr &attributes() const { return Attr; }
  /// The bpf engine's walker, to take each sample. Set it before any `add`.
  int Program = -1;

  /// Returns false if the thread is gone. Throws a Failure.
  bool add(pid_t Tid);
  /// Adds every thread that there is, and each that comes and inherits nothing.
  void addAll();
  bool has(pid_t Tid) const { return Threads.count(Tid); }
  /// Drops its records that are not yet drained.
  void remove(pid_t Tid);
  void disable();

  /// The records that found no room. Unlike RingSet::Lost it takes in the last
  /// ones, but it is 0 before Linux 6.0.
  uint64_t lost() const;
  /// How often the kernel has paused an event for sampling too fast.
  uint64_t Throttles = 0;

  void threadStarted(Process &, pid_t Tid, pid_t ParentTid,
                     Nanoseconds Time) override;
  void threadExited(Process &, pid_t Tid, Nanoseconds Time) override;

private:
  struct Event {
    Descriptor File;
    uint64_t Id = 0;
  };
  struct Thread {
    std::vector<Event> PerCpu;
    /// What it made before this time has not inherited them all.
    Nanoseconds Since = 0;
  };
  void receive(const Record &R);
  static uint64_t lostBy(const Thread &T);

  Tasks &Targets;
  RingSet &Buffers;
  perf_event_attr Attr;
  Rings::Handler Handle, Receive;
  std::map<pid_t, Thread> Threads;
  /// Those that have exited, and whose events their children still use.
  std::vector<Thread> Ancestors;
  uint64_t LostByRemoved = 0;
  /// A thread that is born while its parent is being added may get the event
  /// twice. For each thread and processor, only the first that speaks counts.
  std::map<std::pair<pid_t, int>, uint64_t> Speakers;
};

} // namespace fpchain::record

#endif
