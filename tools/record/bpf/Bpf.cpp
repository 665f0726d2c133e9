#include "record/bpf/Bpf.h"

#include "record/Console.h"
#include "record/Session.h"
#include "record/bpf/Follower.h"
#include "record/events/EventSet.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <sys/ioctl.h>

namespace fpchain::record {

using namespace bpf;

namespace {

class BpfEngine final : public Engine {
public:
  BpfEngine(Session &S, int &SwitchProgram);

  std::string name() const override { return "bpf"; }
  Nanoseconds interval() const override {
    return Outdated.empty() ? Pause : Millisecond;
  }
  void poll() override;
  void finish() override;

  void threadStarted(Process &P, pid_t Tid, pid_t ParentTid,
                     Nanoseconds) override;
  void threadExited(Process &P, pid_t, Nanoseconds) override {
    if (P.Threads.size() == 1)
      forget(P);
  }
  void execBegins(Process &P, Nanoseconds) override { forget(P); }
  void mapped(Process &P, const Region &R, Nanoseconds) override {
    followerOf(P).mapped(R);
    Outdated.insert(P.Pid);
  }

private:
  Follower &followerOf(Process &P, const Follower *Parent = nullptr);
  void forget(Process &P);
  void update(bool Waits);
  std::vector<uint64_t> openOutputs();
  void receive(const Record &R);
  void printStatistics() const;

  Session &S;
  Program Kernel;
  Modules Tables{Kernel};
  Series &Samples;
  std::map<pid_t, Follower> Followers;
  std::set<pid_t> Outdated;
  uint32_t LastVersion = 0;
  /// Short while walks lack rules, since they break until we have read them.
  Nanoseconds Pause = Millisecond;
  uint64_t LessonsAtPoll = 0;
  /// A walk may still be using these, so each waits until its time.
  std::deque<std::pair<Nanoseconds, Tree>> Replaced;

  std::vector<Descriptor> Outputs;
  const Rings::Handler Receive = [this](const Record &R) { receive(R); };
  std::optional<EventSet> Clocks;
  /// The message that is being handled, aligned.
  std::unique_ptr<BpfStack> Walked = std::make_unique<BpfStack>();
  std::unique_ptr<BpfCode> Code = std::make_unique<BpfCode>();
  uint64_t Early = 0, Frames = 0;
  std::vector<double> FrameCosts;
};

} // namespace

BpfEngine::BpfEngine(Session &S, int &SwitchProgram)
    : S(S), Kernel(S.Asked.OffCpu, S.Asked.Statistics), Samples(S.cpuTime()) {
  if (S.Targets.AwaitsExec)
    Tables.prepareFor(S.Asked.Program);
  for (auto &[Pid, P] : S.Targets.processes())
    followerOf(P);
  update(/*Waits=*/true);
  std::vector<uint64_t> OutputIds = openOutputs();

  perf_event_attr Attr = baseEvent(PERF_COUNT_SW_CPU_CLOCK);
  Attr.sample_period = S.Asked.period();
  Attr.inherit = true;
  Attr.exclude_kernel = false;
  Clocks.emplace(S.Targets, S.sampleRings(), Attr, [this](const Record &R) {
    if (R.Walked)
      this->S.Profile.sample(Samples, *this->S.Targets.find(R.Pid), R.Tid,
                             R.Time, R.Walked->User, R.Walked->KernelPcs);
  });
  Clocks->Program = Kernel.descriptor(BpfOnClock);
  Clocks->addAll();
  // Nothing fails from here on, so no route outlives its handler.
  for (uint64_t Id : OutputIds)
    S.Buffers.route(Id, &Receive);
  S.HasKernelFrames = true;
  SwitchProgram = Kernel.descriptor(BpfOnSwitch);
}

/// These events count nothing. They carry what the walker sends, and perf adds
/// the thread, the time and the kernel's frames. Returns their ids.
std::vector<uint64_t> BpfEngine::openOutputs() {
  // As many as fit in a record beside the deepest stack.
  constexpr unsigned long MaxKernelFrames = 160;
  perf_event_attr Attr = baseEvent(PERF_COUNT_SW_BPF_OUTPUT);
  Attr.sample_period = 1;
  Attr.sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW;
  Attr.exclude_kernel = false;
  Attr.exclude_callchain_user = true;
  Attr.sample_max_stack = std::min(
      MaxKernelFrames,
      strtoul(readFile("/proc/sys/kernel/perf_event_max_stack").c_str(),
              nullptr, 10));
  std::vector<uint64_t> Ids;
  for (const Ring &To : S.sampleRings().PerCpu) {
    Descriptor &Event = Outputs.emplace_back(openEvent(Attr, -1, To.cpu()));
    if (!Event || ioctl(*Event, PERF_EVENT_IOC_ID, &Ids.emplace_back()) ||
        ioctl(*Event, PERF_EVENT_IOC_SET_OUTPUT, *To.event()))
      throw Failure("cannot open the bpf engine's output: " + errorText());
    Kernel.sendTo(To.cpu(), Event);
  }
  return Ids;
}

Follower &BpfEngine::followerOf(Process &P, const Follower *Parent) {
  auto [Entry, IsNew] = Followers.try_emplace(P.Pid, P, Tables, Parent);
  if (IsNew)
    Outdated.insert(P.Pid);
  return Entry->second;
}

void BpfEngine::threadStarted(Process &P, pid_t, pid_t ParentTid, Nanoseconds) {
  auto Parent = Followers.find(S.Targets.pidOf(ParentTid));
  followerOf(P, Parent == Followers.end() ? nullptr : &Parent->second);
}

void BpfEngine::forget(Process &P) {
  if (auto Entry = Followers.extract(P.Pid)) {
    Early += Entry.mapped().Early;
    Replaced.emplace_back(now(), Entry.mapped().release());
  }
  Outdated.erase(P.Pid);
}

void BpfEngine::update(bool Waits) {
  constexpr Nanoseconds Grace = 100 * Millisecond;
  for (pid_t Pid : std::exchange(Outdated, {})) {
    Follower &F = Followers.at(Pid);
    if (Tree Old = F.update(Kernel, LastVersion, Waits); Old.Root)
      Replaced.emplace_back(now(), std::move(Old));
    if (!F.isCurrent())
      Outdated.insert(Pid);
    if (&S.Targets.find(Pid)->Space.machine() != &hostTarget().M)
      S.remark("32-bit processes have no stacks; try --engine=copy");
  }
  for (; !Replaced.empty() && Replaced.front().first + Grace < now();
       Replaced.pop_front())
    Kernel.erase(Replaced.front().second);
}

void BpfEngine::poll() {
  update(/*Waits=*/false);
  bool HasTaught =
      std::exchange(LessonsAtPoll, Kernel.Lessons) != Kernel.Lessons;
  Pause =
      HasTaught ? Millisecond : std::min(Pause + Pause / 4, 50 * Millisecond);
}

void BpfEngine::receive(const Record &R) {
  WalkedSample Result;
  std::string_view Rest = R.Body;
  for (auto Count = take<uint64_t>(Rest); Count; --Count)
    if (auto Pc = take<uint64_t>(Rest); Pc < uint64_t(PERF_CONTEXT_MAX))
      Result.KernelPcs.push_back(Pc);
  take<uint32_t>(Rest);
  Process *P = S.Targets.find(R.Pid);
  if (std::string_view Head = Rest; take<uint32_t>(Head) == BpfCodeMessage) {
    Rest.copy(reinterpret_cast<char *>(Code.get()), sizeof *Code);
    if (P)
      followerOf(*P).addCode(*Code);
    return;
  }
  Rest.copy(reinterpret_cast<char *>(Walked.get()), sizeof *Walked);
  std::optional<Stack> User = P ? followerOf(*P).read(*Walked) : std::nullopt;
  if (!User) {
    ++Samples.Lost;
    return;
  }
  if (S.Asked.Statistics && Walked->Count) {
    Frames += Walked->Count;
    FrameCosts.push_back(double(Walked->Nanoseconds) / Walked->Count);
  }
  Result.User = std::move(*User);
  Record Forwarded = R;
  Forwarded.Id = Walked->Source;
  Forwarded.Walked = &Result;
  S.Buffers.deliver(Forwarded);
}

void BpfEngine::printStatistics() const {
  for (auto [Trigger, Name] :
       {std::pair(BpfOnClock, "clock"), std::pair(BpfOnSwitch, "switch")})
    if (Kernel.descriptor(Trigger) >= 0)
      say(std::string("the ") + Name + " program verified in " +
          std::to_string(Kernel.verifiedInstructions(Trigger)) +
          " of 1000000 instructions");
  for (const auto &[Identity, M] : Tables.all())
    say(std::to_string(M.Rows) + " rows, or " +
        std::to_string(M.RowsWithoutChain) + " without the code table, for " +
        M.Name);
  if (std::vector<double> Costs = FrameCosts; !Costs.empty()) {
    auto Middle = Costs.begin() + Costs.size() / 2;
    std::nth_element(Costs.begin(), Middle, Costs.end());
    say(std::to_string(std::lround(*Middle)) +
        " ns a frame in the median walk; " +
        std::to_string(Frames / Costs.size()) + " frames a walk");
  }
}

void BpfEngine::finish() {
  Clocks->disable();
  S.catchUp();
  Samples.Lost += Kernel.losses(BpfOnClock);
  if (Clocks->Throttles)
    S.remark("the kernel throttled sampling, so lower -F");
  Clocks.reset();
  for (const auto &[Pid, F] : Followers)
    Early += F.Early;
  if (Early)
    S.remark(std::to_string(Early) + " stacks came before their code's tables");
  if (uint64_t Lost = Kernel.losses(BpfOnSwitch))
    S.remark(std::to_string(Lost) + " stacks of waits were lost");
  if (Kernel.Refused)
    S.remark(std::to_string(Kernel.Refused) +
             " tables or rules found no room in the kernel's maps");
  if (S.Asked.Statistics)
    printStatistics();
}

static bool isForHost(Session &S) {
  if (!S.Targets.AwaitsExec)
    return &S.Targets.find(S.Pid)->Space.machine() == &hostTarget().M;
  ObjectFile::Pointer File = ObjectFile::open(S.Asked.Program);
  return !File || unwind::machineFor(File->image()) == &hostTarget().M;
}

std::unique_ptr<Engine> makeBpfEngine(Session &S, int &SwitchProgram) {
  if (!isForHost(S))
    throw Failure("the bpf engine walks only 64-bit programs of this machine; "
                  "use --engine=auto");
  return std::make_unique<BpfEngine>(S, SwitchProgram);
}

} // namespace fpchain::record
