// The buffers through which the kernel delivers records, merged by time.
#ifndef FPCHAIN_TOOLS_RECORD_EVENTS_RINGS_H
#define FPCHAIN_TOOLS_RECORD_EVENTS_RINGS_H

#include "process/AddressSpace.h"
#include "record/Settings.h"

#include <functional>
#include <linux/perf_event.h>
#include <list>
#include <optional>
#include <unordered_map>

namespace fpchain::record {

/// A software event, with the fields by which Ring finds a record's source and
/// time. Any other event starts from this too, and adds to its sample_type.
perf_event_attr baseEvent(uint64_t Config);

/// A Tid of 0 is this thread, and a Cpu of -1 is any. Sets errno if it fails.
Descriptor openEvent(perf_event_attr Attr, pid_t Tid, int Cpu);
/// Makes the kernel send the thread a signal. Sets errno if it fails.
bool signalAtEachSample(const Descriptor &Event, pid_t Tid, int Signal);

/// What the bpf engine makes of an event's sample.
struct WalkedSample {
  Stack User;
  std::vector<uint64_t> KernelPcs;
};

/// Valid until the next is read.
struct Record {
  uint32_t Type;
  uint16_t Misc;
  /// Of the event that was opened, even if a copy of that was inherited.
  uint64_t Id;
  /// The thread that was running.
  pid_t Pid, Tid;
  Nanoseconds Time;
  int Cpu;
  /// What the fields above leave.
  std::string_view Body;
  /// Set in place of a sample's Body, if its event has an EventSet::Program.
  const WalkedSample *Walked = nullptr;
};

/// Takes a field from the front of a record's body.
template <class T> T take(std::string_view &Body) {
  T Value{};
  Body.remove_prefix(Body.copy(reinterpret_cast<char *>(&Value), sizeof Value));
  return Value;
}

class Ring {
public:
  /// Bytes is a power of two, and at least a page.
  Ring(Descriptor Event, size_t Bytes, int Cpu = -1);
  /// False if it would lock more memory than the user may.
  explicit operator bool() const { return Memory.data(); }

  const Descriptor &event() const { return Event; }
  int cpu() const { return Cpu; }

  /// The oldest record, which stays until pop.
  std::optional<Record> front();
  /// Whether another follows that one.
  bool hasMore() const;
  void pop();

private:
  perf_event_mmap_page &control() const;

  Descriptor Event;
  MappedFile Memory;
  int Cpu;
  size_t FrontBytes = 0;
  /// For a record that wraps round.
  std::vector<uint64_t> Joined;
};

/// A ring for each processor. Only such events can be inherited.
struct RingSet {
  std::vector<Ring> PerCpu;
  size_t Bytes = 0; ///< Of each.
  /// The records for which there was no room, as far as the rings have told.
  uint64_t Lost = 0;
};

class Rings {
public:
  using Handler = std::function<void(const Record &)>;

  /// Makes rings of this size, or as near as the user may lock. They wake the
  /// recorder at each record, or else when a quarter full. Throws a Failure.
  RingSet &add(size_t Bytes, bool WakeAtOnce);
  const std::list<RingSet> &sets() const { return Sets; }

  /// The handler must outlive the route.
  void route(uint64_t Id, const Handler *To) { Routes[Id] = To; }
  void unroute(uint64_t Id) { Routes.erase(Id); }
  /// Hands a record to the handler of its Id, if there is one.
  void deliver(const Record &R);

  /// Hands over, in order, every record up to the time that it returns. So a
  /// mapping comes before any sample in it, whichever processors they were on.
  /// A handler must not call this.
  Nanoseconds drain();

private:
  std::list<RingSet> Sets;
  std::unordered_map<uint64_t, const Handler *> Routes;
};

} // namespace fpchain::record

#endif
