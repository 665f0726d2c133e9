#include "record/offcpu/PausedCall.h"

#include "process/Ptrace.h"

namespace fpchain::record {

std::optional<PausedCall> PausedCall::take(Process &P, pid_t Tid) {
  ThreadStatus Before = readStatus(Tid);
  std::optional<BlockedCall> Call = readBlockedCall(Tid);
  if (Before.State != 'S' || !Call || !P.Space.abi().isPatient(*Call))
    return std::nullopt;
  std::optional<PausedCall> Result;
  pauseThread(Tid, 50 * Millisecond, [&](const StoppedThread &Thread) {
    Word Sp = P.Space.registersOf(Thread.Set).Values[P.Space.machine().Sp];
    if (Sp == Call->Sp && readStatus(Tid).Switches == Before.Switches + 1)
      Result = {{Tid, *Call}, Before.Switches, P.Space.walk(Thread, Tid)};
  });
  return Result;
}

} // namespace fpchain::record
