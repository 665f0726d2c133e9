#include "process/Tracer.h"

#include <algorithm>
#include <sys/ptrace.h>
#include <sys/wait.h>

namespace fpchain::process {

void Tracer::resume(pid_t Tid, int Signal) {
  if (Excused.erase(Tid))
    ptrace(PTRACE_INTERRUPT, Tid, nullptr, nullptr);
  bool WantsCalls = Waits.count(Tid) || User.wantsCalls(Tid);
  ptrace(WantsCalls ? PTRACE_SYSCALL : PTRACE_CONT, Tid, nullptr,
         uintptr_t(Signal));
}

static pid_t eventMessage(pid_t Tid) {
  unsigned long Message = 0;
  ptrace(PTRACE_GETEVENTMSG, Tid, nullptr, &Message);
  return pid_t(Message);
}

void Tracer::attach(pid_t Pid) {
  constexpr uintptr_t Options = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
                                PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC |
                                PTRACE_O_TRACESYSGOOD;
  // A thread that was not yet attached may have made another.
  for (bool Found = true; std::exchange(Found, false);)
    for (pid_t Tid : listThreads(Pid)) {
      if (Threads.count(Tid))
        continue;
      if (!ptrace(PTRACE_SEIZE, Tid, nullptr, Options)) {
        Threads.insert(Tid);
        Found = true;
        continue;
      }
      int Error = errno;
      ThreadStatus Status = readStatus(Tid);
      if (Status.lives() && Status.Tracer != gettid())
        throw Failure(explainTraceRefusal(Tid, Error));
    }
}

/// A restart begins the timeout anew, so signals that keep coming would make
/// the wait endless.
void Tracer::restartWait(pid_t Tid) {
  if (!restartCall(Tid))
    return;
  std::optional<StoppedThread> Thread = readStoppedThread(Tid);
  std::optional<BlockedCall> Call = readBlockedCall(Tid);
  const Abi *Its = Thread && Call ? abiOfSet(Thread->Set) : nullptr;
  int Timeout =
      Its && Its->ReturnZero ? Its->epollTimeout(*Call).value_or(0) : 0;
  if (Timeout <= 0)
    return;
  Wait &W = Waits.try_emplace(Tid, Wait{now() + Timeout * Millisecond, 0})
                .first->second;
  W.CallStops = 0;
  if (now() < W.Deadline)
    return;
  Waits.erase(Tid);
  Its->ReturnZero(Thread->Set);
  writeRegisters(Tid, Thread->Set);
}

/// Delivers the signal at which Tid has stopped, unless it is ours.
bool Tracer::passOn(pid_t Tid, siginfo_t &Info) {
  if (ptrace(PTRACE_GETSIGINFO, Tid, nullptr, &Info) || User.claims(Tid, Info))
    return false;
  // An ignored signal is dropped as it is sent, unless its target is traced.
  // Then it ends a wait.
  int Signal = Info.si_signo;
  ThreadStatus Status = readStatus(Tid);
  bool IsIgnoredByDefault = Signal == SIGCHLD || Signal == SIGURG ||
                            Signal == SIGWINCH || Signal == SIGCONT;
  if ((IsIgnoredByDefault ? ~Status.Caught : Status.Ignored) &
      ThreadStatus::bitOf(Signal))
    restartWait(Tid);
  else
    Waits.erase(Tid);
  resume(Tid, User.signalled(Tid, Info));
  return true;
}

void Tracer::resumeOrSuspend(pid_t Tid, int Status) {
  if (WSTOPSIG(Status) == SIGTRAP)
    return resume(Tid);
  // Job control has stopped it, and it stays so until SIGCONT. By then there
  // may be nobody to claim a trap that it has met.
  ThreadStatus Now = readStatus(Tid);
  if (Now.Pending & ~Now.Blocked & ThreadStatus::bitOf(SIGTRAP)) {
    Excused.erase(Tid);
    resume(Tid);
    Excused.insert(Tid);
  } else {
    ptrace(PTRACE_LISTEN, Tid, nullptr, nullptr);
  }
}

void Tracer::start(pid_t Tid, int Status) {
  Threads.insert(Tid);
  User.started(Tid);
  resumeOrSuspend(Tid, Status);
}

/// A parent that is killed tells of no child. If another thread's exec killed
/// it, only the time shows that.
void Tracer::startOrphans() {
  for (auto [Child, Stop] : std::map(Unannounced)) {
    ThreadStatus Its = readStatus(Child);
    if (Its.Pid != Child)
      continue;
    std::vector<pid_t> Parents = listThreads(Its.Parent);
    if (now() - Stop.Time < 2 * Second &&
        std::any_of(
            Parents.begin(), Parents.end(),
            [&](pid_t Tid) { return Threads.count(Tid); }))
      continue;
    Unannounced.erase(Child);
    start(Child, Stop.Status);
  }
}

bool Tracer::hasNewcomers() const {
  // With no thread that we know, whatever can be waited for is an orphan.
  siginfo_t Info;
  return !Announced.empty() || !Unannounced.empty() ||
         (Threads.empty() &&
          !waitid(P_ALL, 0, &Info,
                  WEXITED | WNOHANG | WNOWAIT | __WALL | __WNOTHREAD));
}

void Tracer::handle(pid_t Tid, int Status, const siginfo_t &Info) {
  if (!WIFSTOPPED(Status)) {
    Threads.erase(Tid);
    Announced.erase(Tid);
    Unannounced.erase(Tid);
    Excused.erase(Tid);
    Waits.erase(Tid);
    return User.exited(Tid, Status);
  }
  switch (int Event = Status >> 16) {
  case 0:
    if (WSTOPSIG(Status) == SystemCallStop) {
      // The first two are the start and the end of the wait itself.
      if (auto W = Waits.find(Tid);
          W != Waits.end() && ++W->second.CallStops > 2)
        Waits.erase(W);
      User.inCall(Tid);
      break;
    }
    if (!Info.si_signo)
      return resume(Tid, WSTOPSIG(Status));
    // A trap is an instruction, so it interrupts no call.
    if (Info.si_signo != SIGTRAP)
      restartCall(Tid);
    User.trapped(Tid, Info);
    break;
  case PTRACE_EVENT_EXEC: {
    pid_t Former = eventMessage(Tid);
    Threads.erase(Former);
    Threads.insert(Tid);
    User.execed(Tid, Former);
    break;
  }
  case PTRACE_EVENT_STOP:
    if (Threads.count(Tid)) {
      restartCall(Tid);
      resumeOrSuspend(Tid, Status);
    } else if (Announced.erase(Tid)) {
      start(Tid, Status);
    } else {
      Unannounced[Tid] = {Status, now()};
    }
    return;
  default:
    pid_t Child = eventMessage(Tid);
    if (Threads.count(Child) || !readStatus(Child).lives())
      break;
    User.spawned(Tid, Child, Event);
    if (auto Stop = Unannounced.extract(Child))
      start(Child, Stop.mapped().Status);
    else
      Announced.insert(Child);
  }
  resume(Tid);
}

bool Tracer::serve() {
  struct Stop {
    pid_t Tid;
    int Status;
    siginfo_t Info;
  };
  std::vector<Stop> Stops;
  constexpr int Flags = __WALL | __WNOTHREAD | WNOHANG;
  constexpr unsigned MaxPassedOn = 64;
  unsigned PassedOn = 0;
  while (PassedOn < MaxPassedOn) {
    // To collect a stop cancels its signal if we die before the thread goes
    // on. So the program's own signals are only looked at.
    siginfo_t Next = {};
    if (waitid(P_ALL, 0, &Next, Flags | WEXITED | WNOWAIT) || !Next.si_pid)
      break;
    Stop S = {Next.si_pid, 0, {}};
    if (Next.si_code == CLD_TRAPPED && Next.si_status < SystemCallStop &&
        passOn(S.Tid, S.Info))
      ++PassedOn;
    else if (waitpid(S.Tid, &S.Status, Flags) == S.Tid)
      Stops.push_back(S);
  }
  for (const Stop &S : Stops)
    handle(S.Tid, S.Status, S.Info);
  startOrphans();
  // Those that are left have sent their SIGCHLD already.
  if (PassedOn == MaxPassedOn)
    raise(SIGCHLD);
  return PassedOn || !Stops.empty();
}

} // namespace fpchain::process
