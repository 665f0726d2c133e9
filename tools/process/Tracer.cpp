#include "process/Tracer.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

namespace fpchain::process {

static void resume(pid_t Tid, int Signal = 0) {
  ptrace(PTRACE_CONT, Tid, nullptr, uintptr_t(Signal));
}

static pid_t eventMessage(pid_t Tid) {
  unsigned long Message = 0;
  ptrace(PTRACE_GETEVENTMSG, Tid, nullptr, &Message);
  return pid_t(Message);
}

void Tracer::attach(pid_t Pid) {
  constexpr uintptr_t Options = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
                                PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC;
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
    restartCall(Tid);
  resume(Tid, Signal);
  return true;
}

void Tracer::handle(pid_t Tid, int Status, const siginfo_t &Info) {
  if (!WIFSTOPPED(Status)) {
    Threads.erase(Tid);
    return User.exited(Tid, Status);
  }
  switch (int Event = Status >> 16) {
  case 0:
    if (!Info.si_signo)
      return resume(Tid, WSTOPSIG(Status));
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
    if (Threads.insert(Tid).second)
      User.started(Tid);
    else
      restartCall(Tid);
    // Job control has stopped it, and it stays so until SIGCONT.
    if (WSTOPSIG(Status) != SIGTRAP) {
      ptrace(PTRACE_LISTEN, Tid, nullptr, nullptr);
      return;
    }
    break;
  default:
    User.spawned(Tid, eventMessage(Tid), Event);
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
    if (Next.si_code == CLD_TRAPPED && Next.si_status >> 8 == 0 &&
        passOn(S.Tid, S.Info))
      ++PassedOn;
    else if (waitpid(S.Tid, &S.Status, Flags) == S.Tid)
      Stops.push_back(S);
  }
  for (const Stop &S : Stops)
    handle(S.Tid, S.Status, S.Info);
  // Those that are left have sent their SIGCHLD already.
  if (PassedOn == MaxPassedOn)
    raise(SIGCHLD);
  return PassedOn || !Stops.empty();
}

} // namespace fpchain::process
