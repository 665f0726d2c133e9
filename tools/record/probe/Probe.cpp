#include "record/probe/Probe.h"

#include "record/probe/Clones.h"
#include "record/probe/Passage.h"

#include <future>

namespace fpchain::record {
namespace {

class ProbeEngine final : public Engine, Tracer::Client {
public:
  ProbeEngine(Session &S, const Isa &Set);
  ~ProbeEngine() override;

  std::string name() const override { return nameOf(Shared.Kind); }
  void begin() override;
  void poll() override;
  void finish() override;

private:
  void spawned(pid_t Tid, pid_t Child, int Event) override;
  void started(pid_t Tid) override;
  void execed(pid_t Pid, pid_t FormerTid) override;
  void exited(pid_t Tid, int Status) override;

  bool claims(pid_t Tid, const siginfo_t &Info) override {
    return find(Tid) && find(Tid)->claims(Info);
  }
  void trapped(pid_t Tid, const siginfo_t &Info) override {
    if (Passage *P = find(Tid))
      P->trapped(Info);
  }
  int signalled(pid_t Tid, siginfo_t &Info) override {
    return find(Tid) ? find(Tid)->signalled(Info) : Info.si_signo;
  }
  bool wantsCalls(pid_t Tid) override {
    return find(Tid) && find(Tid)->wantsCalls();
  }
  void inCall(pid_t Tid) override {
    if (Passage *P = find(Tid))
      P->inCall();
  }

  Passage *find(pid_t Tid);
  std::set<Image *> images() const;
  void enter(pid_t Pid, bool IsOrphan);
  void remove(pid_t Tid);
  bool isOutOfProbes(pid_t Tid);
  void unmapBuffers(pid_t Tid, Traps &Patches);
  void detach();

  struct Origin {
    pid_t Parent = 0;
    std::shared_ptr<Image> Memory;
    bool SharesMemory = false;
  };

  Session &S;
  Catalog Functions;
  Hits Recorded;
  ProbeContext Shared;
  Tracer Tracing{*this};
  /// A command has none before its exec, nor has a program that we cannot
  /// serve.
  std::map<pid_t, Passage> Threads;
  /// Of the threads that have not started.
  std::map<pid_t, Origin> Origins;
  Nanoseconds NextCatchUp = 0;
  /// From IsEnding until then, an orphan may still bring a copy of the traps.
  bool HasDetached = false;
};

} // namespace

static ProbeKind chooseKind(ProbeKind Asked) {
  for (ProbeKind Kind : {ProbeKind::Uprobe, ProbeKind::Breakpoint}) {
    if (Asked != Kind && Asked != ProbeKind::Auto)
      continue;
    std::string Why = whyNoWatch(Kind);
    if (Why.empty())
      return Kind;
    if (Asked == Kind)
      throw Failure("cannot use --probe=" + nameOf(Kind) + ": " + Why +
                    ". --probe=ptrace needs no events");
  }
  return ProbeKind::Ptrace;
}

ProbeEngine::ProbeEngine(Session &S, const Isa &Set)
    : S(S), Functions(S.Asked), Recorded(S, Functions),
      Shared{S, Set, Functions, Recorded, chooseKind(S.Asked.Probe)} {
  Functions.checkProgram(Shared.Kind);
  Tracing.attach(S.Pid);
  if (!S.Targets.AwaitsExec)
    awaitClones(Tracing, S.Pid);
  S.Targets.refresh(S.Pid);
  if (!S.Targets.find(S.Pid))
    throw Failure("process " + std::to_string(S.Pid) + " has exited");
}

ProbeEngine::~ProbeEngine() {
  Recorded.IsAbandoned = true;
  if (!Shared.IsEnding)
    detach();
}

void ProbeEngine::begin() {
  if (S.Targets.AwaitsExec)
    return;
  const Process &P = *S.Targets.find(S.Pid);
  auto Memory = std::make_shared<Image>(Shared, P.anyThread());
  // The others are about to start.
  for (pid_t Tid : Tracing.threads()) {
    S.Targets.noteStart(S.Pid, Tid, 0);
    Threads.try_emplace(Tid, Shared, Tid, Memory);
  }
  Memory->update(P.anyThread(), /*HasRun=*/true);
}

Passage *ProbeEngine::find(pid_t Tid) {
  auto Found = Threads.find(Tid);
  return Found == Threads.end() ? nullptr : &Found->second;
}

std::set<Image *> ProbeEngine::images() const {
  std::set<Image *> All;
  for (const auto &[Tid, P] : Threads)
    All.insert(P.Memory.get());
  return All;
}

void ProbeEngine::spawned(pid_t Tid, pid_t Child, int Event) {
  Origins[Child] = {Tid, find(Tid) ? find(Tid)->Memory : nullptr,
                    sharesMemoryWithChild(Tid, Event)};
}

void ProbeEngine::started(pid_t Tid) {
  auto Entry = Origins.extract(Tid);
  Origin From = Entry ? Entry.mapped() : Origin();
  ThreadStatus Status = readStatus(Tid);
  if (!Status.Pid)
    return;
  S.Targets.noteStart(Status.Pid, Tid, From.Parent);
  // Its parent was killed in the middle of a fork.
  if (!Entry && !HasDetached)
    return enter(Tid, /*IsOrphan=*/true);
  if (!From.Memory)
    return;
  if (From.SharesMemory || Status.Pid != Tid) {
    Threads.try_emplace(Tid, Shared, Tid, From.Memory);
    return;
  }
  auto Memory = std::make_shared<Image>(Shared, Tid);
  Threads.try_emplace(Tid, Shared, Tid, Memory);
  S.Targets.remap(Tid);
  Memory->inherit(*From.Memory, Tid);
  Memory->update(Tid);
}

void ProbeEngine::remove(pid_t Tid) {
  Threads.erase(Tid);
  Origins.erase(Tid);
  Recorded.forget(Tid);
}

void ProbeEngine::execed(pid_t Pid, pid_t FormerTid) {
  remove(FormerTid);
  remove(Pid);
  S.Targets.noteExec(Pid);
  if (!Shared.IsEnding)
    enter(Pid, /*IsOrphan=*/false);
}

/// Probes a process of one thread, whose memory is not known to us.
void ProbeEngine::enter(pid_t Pid, bool IsOrphan) {
  std::optional<StoppedThread> Thread = readStoppedThread(Pid);
  if (!Thread)
    return;
  if (isaOf(abiOfSet(Thread->Set)) != &Shared.Set)
    return Functions.warnOnce("--at is not supported for the architecture of " +
                              threadName(Pid) + "; its calls are not counted");
  auto Memory = std::make_shared<Image>(Shared, Pid);
  Threads.try_emplace(Pid, Shared, Pid, Memory);
  if (IsOrphan)
    Memory->adopt(Pid);
  else
    Memory->update(Pid);
}

void ProbeEngine::exited(pid_t Tid, int Status) {
  S.noteExit(Tid, Status);
  remove(Tid);
  S.Targets.noteExit(Tid);
}

void ProbeEngine::poll() {
  Tracing.serve();
  if (isKeeperAlone())
    S.end();
  if (S.horizon() < NextCatchUp)
    return;
  NextCatchUp = S.horizon() + 100 * Millisecond;
  for (Image *Memory : images())
    Memory->catchUp();
}

/// Once the probes are removed: whether a thread has none of our signals to
/// come, and is in no buffer. One that sleeps need not be disturbed to tell.
bool ProbeEngine::isOutOfProbes(pid_t Tid) {
  uint64_t Ours = ThreadStatus::bitOf(SIGTRAP) | ThreadStatus::bitOf(SIGSTOP);
  ThreadStatus Status = readStatus(Tid);
  if (Status.State == 'S' || !Status.lives())
    return !Status.lives() || !(Status.Pending & ~Status.Blocked & Ours);
  bool IsOut = false;
  int Error = pauseThread(Tid, 100 * Millisecond, [&](StoppedThread Thread) {
    Status = readStatus(Tid);
    if (!isInterrupted(Tid))
      return;
    if (find(Tid)->Memory->Patches.leaveBuffer(Thread.Set))
      writeRegisters(Tid, Thread.Set);
    IsOut = Status.State == 't' &&
            !(Status.Pending & ~Status.Blocked & ThreadStatus::bitOf(SIGTRAP));
    IsOut &= !(Status.Pending & Ours) || isSuspended(Tid);
  });
  // One that waits for a disk or a vfork is far from any probe.
  return IsOut || Error;
}

void ProbeEngine::unmapBuffers(pid_t Tid, Traps &Patches) {
  std::optional<BlockedCall> Call = readBlockedCall(Tid);
  if (Call && !Shared.Set.RestartsAfterStop && !hostAbi().isPatient(*Call))
    return;
  pauseThread(Tid, 100 * Millisecond, [&](const StoppedThread &) {
    if (isInterrupted(Tid))
      Patches.unmapBuffers(Tid, S.Targets.ownerOf(Tid)->Space);
  });
}

void ProbeEngine::detach() {
  Shared.IsEnding = true;
  std::set<Image *> Unreviewed = images();
  for (auto &[Tid, P] : Threads)
    if (Shared.Kind == ProbeKind::Uprobe && readStatus(Tid).lives() &&
        Unreviewed.erase(P.Memory.get()))
      P.Memory->review(Tid);
  for (Image *Memory : images())
    Memory->removeProbes();

  // A fork that is under way may yet bring a copy of the traps.
  std::set<pid_t> Out;
  for (bool IsDone = false; !IsDone;) {
    if (!Tracing.serve() && Tracing.hasNewcomers())
      usleep(1000);
    IsDone = !Tracing.hasNewcomers();
    for (auto &[Tid, P] : Threads)
      if (!Out.count(Tid)) {
        IsDone = false;
        if (isOutOfProbes(Tid))
          Out.insert(Tid);
      }
  }

  // A thread that runs loses least by a stop.
  for (bool MaySleep : {false, false, true, true}) {
    for (auto &[Tid, P] : Threads)
      if (P.Memory->Patches.hasBuffers() &&
          (MaySleep || readStatus(Tid).State != 'S'))
        unmapBuffers(Tid, P.Memory->Patches);
    Tracing.serve();
  }
  for (auto &[Tid, P] : Threads)
    if (P.Memory->Patches.hasBuffers() && readStatus(Tid).lives())
      S.remark("a page of buffers stays mapped");
  Threads.clear();
  Origins.clear();
  HasDetached = true;
}

void ProbeEngine::finish() {
  detach();
  // It may read much debug information, and the program is still traced.
  auto Verdict =
      std::async(std::launch::async, [&] { return Functions.verdict(); });
  while (Verdict.wait_for(std::chrono::milliseconds(1)) !=
         std::future_status::ready)
    Tracing.serve();
  S.LateError = Verdict.get();
}

std::unique_ptr<Engine> makeProbeEngine(Session &S) {
  const Isa *Set = isaOf(&hostAbi());
  if (!Set)
    throw Failure("--at is not supported on this architecture; it needs x86-64 "
                  "or AArch64");
  return std::make_unique<ProbeEngine>(S, *Set);
}

} // namespace fpchain::record
