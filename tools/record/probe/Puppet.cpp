#include "record/probe/Puppet.h"

#include "process/Ptrace.h"

#include <sched.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

namespace fpchain::record {

uint64_t signalMask(pid_t Tid) {
  uint64_t Mask = 0;
  ptrace(PTRACE_GETSIGMASK, Tid, sizeof Mask, &Mask);
  return Mask;
}

void setSignalMask(pid_t Tid, uint64_t Mask) {
  ptrace(PTRACE_SETSIGMASK, Tid, sizeof Mask, &Mask);
}

static uint64_t faultSignals() {
  uint64_t Mask = 0;
  for (int Signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE})
    Mask |= ThreadStatus::bitOf(Signal);
  return Mask;
}

bool isFault(const siginfo_t &Info) {
  return Info.si_code > 0 &&
         faultSignals() & ThreadStatus::bitOf(Info.si_signo);
}

/// Returns the stop's signal and event, or 0 if the thread is gone. It collects
/// nothing, and it polls, since the first thread's exit is not reported while
/// the others' are waiting for us.
static int awaitStop(pid_t Tid) {
  constexpr unsigned QuickTries = 200;
  for (unsigned Tries = 0;; ++Tries) {
    siginfo_t Info = {};
    if (waitid(P_PID, Tid, &Info, WSTOPPED | WNOHANG | WNOWAIT | __WALL))
      return 0;
    if (Info.si_pid)
      return Info.si_status;
    if (Tries < QuickTries)
      sched_yield();
    else if (readStatus(Tid).lives())
      usleep(100);
    else
      return 0;
  }
}

bool enterHandler(pid_t Tid, int Signal) {
  return !ptrace(PTRACE_SINGLESTEP, Tid, nullptr, uintptr_t(Signal)) &&
         awaitStop(Tid) == SIGTRAP;
}

// The kernel resets the handler of a fault's signal if that is blocked.
Puppet::Puppet(pid_t Tid, const Isa &Set)
    : Tid(Tid), Set(Set), Mask(signalMask(Tid)) {
  setSignalMask(Tid, (Mask | ~faultSignals()) & ~ThreadStatus::bitOf(SIGTRAP));
}

Puppet::~Puppet() {
  setSignalMask(Tid, Mask);
  for (int Signal : Postponed)
    syscall(SYS_tkill, Tid, Signal);
  if (NeedsStop)
    ptrace(PTRACE_INTERRUPT, Tid, nullptr, nullptr);
}

bool Puppet::advance(int Request) {
  while (!syscall(SYS_ptrace, Request, Tid, nullptr, nullptr)) {
    int Stop = awaitStop(Tid);
    if (Stop >> 8 == PTRACE_EVENT_STOP) {
      NeedsStop = true;
      continue;
    }
    siginfo_t Info;
    if (!Stop || Stop >> 8 || ptrace(PTRACE_GETSIGINFO, Tid, nullptr, &Info) ||
        isFault(Info))
      return false;
    if (Stop == SystemCallStop || (Stop == SIGTRAP && Info.si_code > 0))
      return Stop == SystemCallStop || Info.si_code != Set.TrapCode;
    if (!isFromWatch(Info))
      Postponed.push_back(Stop);
  }
  return false;
}

std::optional<RegisterSet> Puppet::step() {
  std::optional<StoppedThread> After;
  if (advance(PTRACE_SINGLESTEP))
    After = readStoppedThread(Tid);
  return After ? std::optional(After->Set) : std::nullopt;
}

int64_t Puppet::call(Word Gate, long Number, const CallArguments &Arguments) {
  std::optional<StoppedThread> Before = readStoppedThread(Tid), After;
  if (!Before)
    return -ESRCH;
  RegisterSet Calling = Before->Set;
  Set.PrepareCall(Calling, Number, Arguments);
  Set.Jump(Calling, Gate);
  // It stops on the way in, and on the way out.
  if (writeRegisters(Tid, Calling) && advance(PTRACE_SYSCALL) &&
      advance(PTRACE_SYSCALL))
    After = readStoppedThread(Tid);
  writeRegisters(Tid, Before->Set);
  NeedsStop = true;
  return After ? After->Set.get<int64_t>(Set.Result) : -EFAULT;
}

} // namespace fpchain::record
