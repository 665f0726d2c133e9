#include "record/events/EventSet.h"

#include <climits>
#include <sys/ioctl.h>

namespace fpchain::record {

/// PERF_FORMAT_LOST, which older headers lack.
constexpr uint64_t ReadLost = 1 << 4;

std::string whyNoEvents() {
  if (openEvent(baseEvent(PERF_COUNT_SW_CPU_CLOCK), 0, -1))
    return {};
  std::string Cause = errorText();
  std::string Level = readFile("/proc/sys/kernel/perf_event_paranoid");
  if (Level.empty())
    return "this kernel has no perf events; build one with CONFIG_PERF_EVENTS";
  if (long Number = strtol(Level.c_str(), nullptr, 10); Number > 2)
    return "kernel.perf_event_paranoid is " + std::to_string(Number) +
           ", which forbids perf events; run as root, or run `sysctl "
           "kernel.perf_event_paranoid=2`";
  return "perf_event_open is refused (" + Cause +
         "); allow it in the container's seccomp profile, with "
         "kernel.perf_event_paranoid at 2 or less";
}

bool maySampleKernel() {
  perf_event_attr Attr = baseEvent(PERF_COUNT_SW_CPU_CLOCK);
  Attr.exclude_kernel = false;
  return bool(openEvent(Attr, 0, -1));
}

void requestStack(perf_event_attr &Attr, uint32_t CopyBytes) {
  Attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  Attr.sample_regs_user =
      unwind::perfRegisterMask(*unwind::machineFor(hostAbi().Layout));
  Attr.sample_stack_user = CopyBytes;
  if (!Attr.exclude_kernel) {
    Attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
    Attr.exclude_callchain_user = true;
  }
}

Sample::Sample(const Record &R, const perf_event_attr &Attr) {
  std::string_view Rest = R.Body;
  if (Attr.sample_type & PERF_SAMPLE_CALLCHAIN)
    for (auto Count = take<uint64_t>(Rest); Count; --Count)
      if (auto Pc = take<uint64_t>(Rest); Pc < uint64_t(PERF_CONTEXT_MAX))
        KernelPcs.push_back(Pc);
  if (take<uint64_t>(Rest) != PERF_SAMPLE_REGS_ABI_NONE) {
    Registers = reinterpret_cast<const uint64_t *>(Rest.data());
    Rest.remove_prefix(8 * __builtin_popcountll(Attr.sample_regs_user));
  }
  if (auto Room = take<uint64_t>(Rest)) {
    std::string_view After = Rest.substr(Room);
    Copy = Rest.substr(0, take<uint64_t>(After));
  }
}

EventSet::EventSet(Tasks &Targets, RingSet &Buffers,
                   const perf_event_attr &Wanted, Rings::Handler Handle)
    : Targets(Targets), Buffers(Buffers), Attr(Wanted),
      Handle(std::move(Handle)),
      Receive([this](const Record &R) { receive(R); }) {
  perf_event_attr Trial = baseEvent(PERF_COUNT_SW_DUMMY);
  Trial.read_format = ReadLost;
  Attr.read_format = openEvent(Trial, 0, -1) ? ReadLost : 0;
}

EventSet::~EventSet() {
  Targets.forget(*this);
  for (auto &[Tid, T] : Threads)
    Ancestors.push_back(std::move(T));
  for (const Thread &T : Ancestors)
    for (const Event &E : T.PerCpu)
      Targets.rings().unroute(E.Id);
}

static Failure refusal(pid_t Tid, int Error) {
  std::string Name = "thread " + std::to_string(Tid);
  if (Error == EACCES || Error == EPERM)
    return Failure("no permission to record " + Name +
                   "; run as its user or as root");
  if (Error == EMFILE)
    return Failure("too many open files: each thread needs a few for each "
                   "processor; raise `ulimit -Hn`");
  return Failure("cannot open a perf event for " + Name + ": " +
                 errorText(Error));
}

bool EventSet::add(pid_t Tid) {
  perf_event_attr Now = Attr;
  Now.disabled = Now.enable_on_exec = Targets.AwaitsExec;
  auto [Entry, IsNew] = Threads.try_emplace(Tid);
  Thread &T = Entry->second;
  if (!IsNew)
    return true;
  for (const Ring &To : Buffers.PerCpu) {
    Event E{openEvent(Now, Tid, To.cpu())};
    if (!E.File && (errno == ESRCH || errno == ENOENT))
      break;
    if (!E.File || ioctl(*E.File, PERF_EVENT_IOC_ID, &E.Id) ||
        ioctl(*E.File, PERF_EVENT_IOC_SET_OUTPUT, *To.event()) ||
        (Program >= 0 && ioctl(*E.File, PERF_EVENT_IOC_SET_BPF, Program)))
      throw refusal(Tid, errno);
    Targets.rings().route(E.Id, &Receive);
    T.PerCpu.push_back(std::move(E));
  }
  T.Since = now();
  return T.PerCpu.size() == Buffers.PerCpu.size();
}

void EventSet::addAll() {
  Targets.observe(*this);
  for (pid_t Tid : Targets.threads())
    add(Tid);
}

void EventSet::remove(pid_t Tid) {
  if (auto Entry = Threads.extract(Tid)) {
    LostByRemoved += lostBy(Entry.mapped());
    for (const Event &E : Entry.mapped().PerCpu)
      Targets.rings().unroute(E.Id);
  }
  Speakers.erase(Speakers.lower_bound({Tid, 0}),
                 Speakers.upper_bound({Tid, INT_MAX}));
}

void EventSet::disable() {
  auto Disable = [](const Thread &T) {
    for (const Event &E : T.PerCpu)
      ioctl(*E.File, PERF_EVENT_IOC_DISABLE, 0);
  };
  for (const Thread &T : Ancestors)
    Disable(T);
  for (const auto &[Tid, T] : Threads)
    Disable(T);
}

uint64_t EventSet::lostBy(const Thread &T) {
  uint64_t Sum = 0;
  for (const Event &E : T.PerCpu)
    if (uint64_t Values[2]; read(*E.File, Values, sizeof Values) == 16)
      Sum += Values[1];
  return Sum;
}

uint64_t EventSet::lost() const {
  uint64_t Sum = LostByRemoved;
  for (const Thread &T : Ancestors)
    Sum += lostBy(T);
  for (const auto &[Tid, T] : Threads)
    Sum += lostBy(T);
  return Sum;
}

void EventSet::threadStarted(Process &, pid_t Tid, pid_t ParentTid,
                             Nanoseconds Time) {
  auto Parent = Threads.find(ParentTid);
  if (!Attr.inherit || (Parent != Threads.end() && Time < Parent->second.Since))
    add(Tid);
}

void EventSet::threadExited(Process &, pid_t Tid, Nanoseconds) {
  if (Attr.inherit)
    if (auto Entry = Threads.extract(Tid))
      Ancestors.push_back(std::move(Entry.mapped()));
  remove(Tid);
}

void EventSet::receive(const Record &R) {
  // An event may have fired before it had its program.
  if (Program >= 0 && R.Type == PERF_RECORD_SAMPLE && !R.Walked)
    return;
  if (Speakers.try_emplace({R.Tid, R.Cpu}, R.Id).first->second != R.Id)
    return;
  if (R.Type == PERF_RECORD_THROTTLE)
    ++Throttles;
  else if (R.Type != PERF_RECORD_UNTHROTTLE)
    Handle(R);
}

} // namespace fpchain::record
