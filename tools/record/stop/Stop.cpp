#include "record/stop/Stop.h"

#include "process/Tracer.h"
#include "record/Console.h"
#include "record/Session.h"
#include "record/copy/Copy.h"

namespace fpchain::record {
namespace {

class StopEngine final : public Engine, Tracer::Client {
public:
  explicit StopEngine(Session &S);
  ~StopEngine() override;

  std::string name() const override { return "stop"; }
  Nanoseconds interval() const override {
    return 10 * Millisecond + Clocks.size() * 20 * Microsecond;
  }
  void poll() override;
  void finish() override;

private:
  struct Clock {
    /// Closed while the thread's stack is copied.
    Descriptor Event;
    int Signal = 0;
    /// Whether it has given a sample since the last review.
    bool HasSampled = false;
    Nanoseconds CountAtSample = 0;
  };

  void started(pid_t Tid) override;
  void execed(pid_t Pid, pid_t FormerTid) override;
  void exited(pid_t Tid, int Status) override;
  bool claims(pid_t Tid, const siginfo_t &Info) override;
  void trapped(pid_t Tid, const siginfo_t &Info) override;

  perf_event_attr clockEvent() const;
  void arm(pid_t Tid, int Signal);
  void copyInstead(pid_t Tid);
  void copied(const Record &R);
  void review(pid_t Tid, Clock &C);
  void stopClocks();

  Session &S;
  Series &Samples;
  Tracer Tracing{*this};
  std::map<pid_t, Clock> Clocks;
  /// A signal may arrive after its event has been closed.
  std::set<int> DescriptorsUsed;
  /// For threads that block our signals.
  std::optional<EventSet> Copies;
  Nanoseconds NextReview = 0;
  bool IsFinishing = false;
  /// The session has failed, and takes no more samples.
  bool IsAbandoned = false;
};

} // namespace

/// Returns 0 if none will do. One that the thread does not handle is best,
/// since a last one may reach it if we are killed. A handler of SIGURG bears
/// that, but at SIGWINCH some servers shut down.
static int chooseSignal(pid_t Tid) {
  // sigwait unblocks the signals that it waits for.
  if (readFile(procPath(Tid, "wchan")).find("sigtimedwait") !=
      std::string::npos)
    return 0;
  ThreadStatus Status = readStatus(Tid);
  for (int Signal : {SIGURG, SIGWINCH})
    if (!((Status.Blocked | Status.Caught) & ThreadStatus::bitOf(Signal)))
      return Signal;
  return Status.Blocked & ThreadStatus::bitOf(SIGURG) ? 0 : SIGURG;
}

StopEngine::StopEngine(Session &S) : S(S), Samples(S.cpuTime()) {
  for (const auto &[Pid, P] : S.Targets.processes())
    try {
      Tracing.attach(Pid);
    } catch (const Failure &Why) {
      // Those that we have attached need us from now on.
      if (Tracing.threads().empty())
        throw;
      warn(Why.what());
    }
  for (pid_t Tid : Tracing.threads())
    arm(Tid, chooseSignal(Tid));
  S.remark("time in the kernel is left out");
}

StopEngine::~StopEngine() {
  if (IsFinishing)
    return;
  IsAbandoned = true;
  Copies.reset();
  stopClocks();
}

perf_event_attr StopEngine::clockEvent() const {
  perf_event_attr Attr = baseEvent(PERF_COUNT_SW_CPU_CLOCK);
  Attr.sample_period = S.Asked.period();
  return Attr;
}

void StopEngine::arm(pid_t Tid, int Signal) {
  Clock &C = Clocks[Tid] = Clock();
  // A command is armed at its exec.
  if (IsFinishing || S.Targets.AwaitsExec)
    return;
  if (!Signal)
    return copyInstead(Tid);
  if (Copies)
    Copies->remove(Tid);
  C.Event = openEvent(clockEvent(), Tid, -1);
  C.Signal = Signal;
  if (C.Event && signalAtEachSample(C.Event, Tid, Signal))
    DescriptorsUsed.insert(*C.Event);
  else if (errno != ESRCH)
    S.remark("some threads were not sampled (" + errorText() + ")");
}

void StopEngine::copyInstead(pid_t Tid) {
  try {
    if (!Copies) {
      perf_event_attr Attr = clockEvent();
      requestStack(Attr, largestCopy(S));
      Copies.emplace(S.Targets, S.sampleRings(), Attr,
                     [this](const Record &R) { copied(R); });
    }
    Copies->add(Tid);
  } catch (const Failure &Why) {
    S.remark(std::string("some threads were not sampled (") + Why.what() + ")");
  }
}

void StopEngine::copied(const Record &R) {
  Process *P = S.Targets.find(R.Pid);
  auto Found = Clocks.find(R.Tid);
  if (!P || Found == Clocks.end())
    return;
  Found->second.HasSampled = true;
  const perf_event_attr &Attr = Copies->attributes();
  S.Profile.sample(Samples, *P, R.Tid, R.Time,
                   walkSample(*P, Sample(R, Attr), Attr));
  S.remark("threads that block SIGURG had their stacks copied");
}

void StopEngine::started(pid_t Tid) {
  // libc blocks every signal in a new thread for a moment, so its own mask
  // tells nothing. It will most likely have the first thread's.
  auto First = Clocks.find(readStatus(Tid).Pid);
  arm(Tid, First == Clocks.end() ? SIGURG : First->second.Signal);
}

void StopEngine::execed(pid_t Pid, pid_t FormerTid) {
  if (IsAbandoned)
    return;
  S.catchUp();
  Clocks.erase(FormerTid);
  if (Copies)
    Copies->remove(FormerTid);
  arm(Pid, chooseSignal(Pid));
}

void StopEngine::exited(pid_t Tid, int Status) {
  S.noteExit(Tid, Status);
  if (Copies) {
    S.catchUp();
    Copies->remove(Tid);
  }
  Clocks.erase(Tid);
}

bool StopEngine::claims(pid_t, const siginfo_t &Info) {
  return (Info.si_signo == SIGURG || Info.si_signo == SIGWINCH) &&
         Info.si_code == POLL_IN && DescriptorsUsed.count(Info.si_fd);
}

void StopEngine::trapped(pid_t Tid, const siginfo_t &) {
  if (IsAbandoned)
    return;
  std::optional<StoppedThread> Thread = readStoppedThread(Tid);
  S.catchUp();
  S.noteHeld(Tid);
  Clocks[Tid].HasSampled = true;
  Process *P = S.Targets.ownerOf(Tid);
  if (!P || !Thread) {
    ++Samples.Lost;
    return;
  }
  S.Profile.sample(Samples, *P, Tid, S.horizon(), P->Space.walk(*Thread, Tid));
}

/// Follows a thread that has changed its signal mask.
void StopEngine::review(pid_t Tid, Clock &C) {
  bool HasSampled = std::exchange(C.HasSampled, false);
  if (!C.Event) {
    if (int Signal = HasSampled ? chooseSignal(Tid) : 0)
      arm(Tid, Signal);
    return;
  }
  Nanoseconds Count = 0;
  if (read(*C.Event, &Count, sizeof Count) != sizeof Count)
    return;
  uint64_t Missed = (Count - C.CountAtSample) / S.Asked.period();
  if (!HasSampled && Missed < 2)
    return;
  C.CountAtSample = Count;
  if (HasSampled)
    return;
  // Otherwise it was in the kernel.
  ThreadStatus Status = readStatus(Tid);
  if (Status.Pending & Status.Blocked & ThreadStatus::bitOf(C.Signal)) {
    Samples.Lost += Missed;
    arm(Tid, chooseSignal(Tid));
  }
}

void StopEngine::poll() {
  Tracing.serve();
  if (S.horizon() < NextReview)
    return;
  NextReview = S.horizon() + interval();
  for (auto &[Tid, C] : Clocks)
    review(Tid, C);
}

void StopEngine::stopClocks() {
  IsFinishing = true;
  std::map<pid_t, uint64_t> LastSignals;
  for (auto &[Tid, C] : Clocks)
    if (std::exchange(C.Event, Descriptor()))
      LastSignals[Tid] = ThreadStatus::bitOf(C.Signal);
  // Signals that are on their way must not outlive us.
  Nanoseconds Deadline = now() + Second;
  for (auto [Tid, Signal] : LastSignals)
    for (ThreadStatus Status = readStatus(Tid);
         Status.Pending & ~Status.Blocked & Signal && now() < Deadline;
         Status = readStatus(Tid))
      if (!Tracing.serve())
        usleep(1000);
  usleep(1000);
  Tracing.serve();
}

void StopEngine::finish() {
  stopClocks();
  if (Copies) {
    Copies->disable();
    S.catchUp();
    Samples.Lost += Copies->lost();
  }
}

std::unique_ptr<Engine> makeStopEngine(Session &S) {
  return std::make_unique<StopEngine>(S);
}

} // namespace fpchain::record
