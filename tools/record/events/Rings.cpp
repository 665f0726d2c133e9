#include "record/events/Rings.h"

#include <fcntl.h>
#include <queue>
#include <sys/syscall.h>

namespace fpchain::record {

perf_event_attr baseEvent(uint64_t Config) {
  perf_event_attr Attr = {};
  Attr.size = sizeof Attr;
  Attr.type = PERF_TYPE_SOFTWARE;
  Attr.config = Config;
  Attr.sample_type =
      PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
  Attr.sample_id_all = true;
  Attr.exclude_kernel = Attr.exclude_hv = true;
  Attr.use_clockid = true;
  Attr.clockid = CLOCK_MONOTONIC;
  return Attr;
}

Descriptor openEvent(perf_event_attr Attr, pid_t Tid, int Cpu) {
  return Descriptor(
      syscall(SYS_perf_event_open, &Attr, Tid, Cpu, -1, PERF_FLAG_FD_CLOEXEC));
}

bool signalAtEachSample(const Descriptor &Event, pid_t Tid, int Signal) {
  f_owner_ex Owner = {F_OWNER_TID, Tid};
  return !fcntl(*Event, F_SETOWN_EX, &Owner) &&
         !fcntl(*Event, F_SETSIG, Signal) && !fcntl(*Event, F_SETFL, O_ASYNC);
}

Ring::Ring(Descriptor Opened, size_t Bytes, int Cpu)
    : Event(std::move(Opened)),
      Memory(Event, getpagesize() + Bytes, PROT_READ | PROT_WRITE), Cpu(Cpu) {}

perf_event_mmap_page &Ring::control() const {
  return *reinterpret_cast<perf_event_mmap_page *>(Memory.data());
}

std::optional<Record> Ring::front() {
  perf_event_mmap_page &Control = control();
  if (__atomic_load_n(&Control.data_head, __ATOMIC_ACQUIRE) ==
      Control.data_tail)
    return std::nullopt;
  std::string_view Data = Memory.bytes().substr(Control.data_offset);
  std::string_view Bytes = Data.substr(Control.data_tail & (Data.size() - 1));
  auto Header = take<perf_event_header>(Bytes);
  FrontBytes = Header.size;
  size_t Size = Header.size - sizeof Header;
  if (Bytes.size() < Size) {
    Joined.resize(Size / sizeof(uint64_t));
    char *To = reinterpret_cast<char *>(Joined.data());
    Data.copy(To + Bytes.copy(To, Size), Size - Bytes.size());
    Bytes = {To, Size};
  }
  Bytes = Bytes.substr(0, Size);

  // A sample begins with its source. Other records end in it, the id last.
  constexpr size_t SourceBytes = 3 * sizeof(uint64_t);
  bool IsSample = Header.type == PERF_RECORD_SAMPLE;
  std::string_view Source = Bytes.substr(IsSample ? 0 : Size - SourceBytes);
  uint64_t Id = IsSample ? take<uint64_t>(Source) : 0;
  auto Pid = take<pid_t>(Source), Tid = take<pid_t>(Source);
  auto Time = take<Nanoseconds>(Source);
  if (!IsSample)
    Id = take<uint64_t>(Source);
  std::string_view Body =
      Bytes.substr(IsSample ? SourceBytes : 0, Size - SourceBytes);
  return Record{Header.type, Header.misc, Id, Pid, Tid, Time, Cpu, Body};
}

bool Ring::hasMore() const {
  return __atomic_load_n(&control().data_head, __ATOMIC_ACQUIRE) !=
         control().data_tail + FrontBytes;
}

void Ring::pop() {
  __atomic_store_n(&control().data_tail, control().data_tail + FrontBytes,
                   __ATOMIC_RELEASE);
}

/// Each ring belongs to an idle event of our own, so it outlasts the threads
/// and events that write to it.
static bool allocate(RingSet &Set, bool WakeAtOnce) {
  perf_event_attr Attr = baseEvent(PERF_COUNT_SW_DUMMY);
  Attr.disabled = Attr.watermark = true;
  Attr.wakeup_watermark = WakeAtOnce ? 1 : Set.Bytes / 4;
  Set.PerCpu.clear();
  for (int Cpu = 0, Count = sysconf(_SC_NPROCESSORS_CONF); Cpu < Count; ++Cpu) {
    Descriptor Owner = openEvent(Attr, 0, Cpu);
    if (!Owner && errno == ENODEV)
      continue;
    if (!Owner)
      throw Failure("cannot open a perf event: " + errorText());
    if (!Set.PerCpu.emplace_back(std::move(Owner), Set.Bytes, Cpu))
      return false;
  }
  return true;
}

RingSet &Rings::add(size_t Bytes, bool WakeAtOnce) {
  constexpr size_t Least = 32 << 10;
  RingSet Set;
  for (Set.Bytes = Bytes; !allocate(Set, WakeAtOnce); Set.Bytes /= 2)
    if (Set.Bytes <= Least)
      throw Failure("cannot lock memory for the kernel's buffers; end other "
                    "recordings, or raise `ulimit -l`");
  return Sets.emplace_back(std::move(Set));
}

void Rings::deliver(const Record &R) {
  if (auto Route = Routes.find(R.Id); Route != Routes.end())
    (*Route->second)(R);
}

Nanoseconds Rings::drain() {
  struct Head {
    Record First;
    Ring *From;
    RingSet *Set;
    bool operator<(const Head &Other) const {
      return First.Time > Other.First.Time;
    }
  };
  // Whatever caused a record before this time is in its own ring by now.
  Nanoseconds Horizon = now();
  std::priority_queue<Head> Heads;
  auto Refill = [&](Ring &From, RingSet &Set) {
    if (std::optional<Record> R = From.front(); R && R->Time <= Horizon)
      Heads.push({*R, &From, &Set});
  };
  for (RingSet &Set : Sets)
    for (Ring &From : Set.PerCpu)
      Refill(From, Set);
  while (!Heads.empty()) {
    auto [R, From, Set] = Heads.top();
    Heads.pop();
    if (R.Type == PERF_RECORD_LOST) {
      take<uint64_t>(R.Body);
      Set->Lost += take<uint64_t>(R.Body);
    } else {
      deliver(R);
    }
    From->pop();
    Refill(*From, *Set);
  }
  return Horizon;
}

} // namespace fpchain::record
