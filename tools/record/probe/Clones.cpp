#include "record/probe/Clones.h"

#include "process/LiveMemory.h"

#include <sched.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

namespace fpchain::record {

using namespace process;

/// Nothing unless the thread is known to be in a clone or a vfork.
static std::optional<uint64_t> cloneFlags(pid_t Tid) {
  constexpr long Clone3 = 435;
  BlockedCall Call = readBlockedCall(Tid).value_or(BlockedCall());
  if (!Call.Pc)
    return std::nullopt;
#ifdef SYS_vfork
  if (Call.Number == SYS_vfork)
    return CLONE_VM | CLONE_VFORK;
#endif
  uint64_t Flags = Call.Arguments[0];
  if (Call.Number == SYS_clone ||
      (Call.Number == Clone3 &&
       readMemory(Tid, Flags, &Flags, sizeof Flags) == sizeof Flags))
    return Flags;
  return std::nullopt;
}

bool sharesMemoryWithChild(pid_t Tid, int Event) {
  std::optional<uint64_t> Flags = cloneFlags(Tid);
  return Flags ? *Flags & CLONE_VM : Event == PTRACE_EVENT_VFORK;
}

static bool mayBeCloning(pid_t Tid) {
  char State = readStatus(Tid).State;
  if (State == 'R')
    return pauseThread(Tid, Millisecond, [](const StoppedThread &) {}) ==
           ETIMEDOUT;
  return (State == 'D' || State == 'S') && cloneFlags(Tid);
}

void awaitClones(Tracer &Tracing, pid_t Pid) {
  constexpr unsigned MaxTries = 2000;
  for (std::set<pid_t> Settled; Settled != Tracing.threads();
       Tracing.attach(Pid))
    for (pid_t Tid : Tracing.threads()) {
      if (!Settled.insert(Tid).second)
        continue;
      for (unsigned Tries = 0; mayBeCloning(Tid); usleep(1000))
        if (++Tries == MaxTries)
          throw Failure("thread " + std::to_string(Tid) +
                        " is in a vfork, and a probe would kill its child; "
                        "try again when that has run its program");
    }
}

} // namespace fpchain::record
