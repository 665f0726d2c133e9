#include "Snapshot.h"

#include "process/CoreFile.h"
#include "process/LiveMemory.h"
#include "process/Ptrace.h"

#include <csignal>

namespace fpchain::stack {

using namespace process;

/// Walks from the sp and the pc that /proc has. Nothing unless the thread
/// slept throughout.
static std::optional<Stack> walkAsleep(AddressSpace &Space, pid_t Tid) {
  uint64_t Switches = readStatus(Tid).Switches;
  std::optional<BlockedCall> Call = readBlockedCall(Tid);
  if (!Call)
    return std::nullopt;
  LiveMemory Memory(Tid);
  Stack Frames = Space.walk(Space.registersOf(*Call, Memory), Memory);
  if (!readBlockedCall(Tid) || readStatus(Tid).Switches != Switches)
    return std::nullopt;
  return Frames;
}

/// Nothing if the thread has exited.
static std::optional<Stack> walkThread(Snapshot &S, pid_t Tid) {
  std::optional<Stack> Frames = walkAsleep(S.Space, Tid);
  // Fibers and interpreted frames need the thread pointer.
  if (Frames && Frames->isWhole() && !S.Space.hasRuntime())
    return Frames;

  // Ctrl-C must not come between the stop and the restart of its call.
  sigset_t All, Mask;
  sigfillset(&All);
  sigprocmask(SIG_BLOCK, &All, &Mask);
  bool IsDeaf = readStatus(Tid).State == 'D';
  int Error = pauseThread(Tid, IsDeaf ? Second / 10 : 5 * Second,
                          [&](const StoppedThread &Stopped) {
                            Frames = S.Space.walk(Stopped, Tid);
                          });
  sigprocmask(SIG_SETMASK, &Mask, nullptr);
  if (!Error || !readStatus(Tid).lives())
    return Frames;
  if (Error != ETIMEDOUT)
    throw Failure(explainTraceRefusal(Tid, Error));
  if (!Frames || !Frames->isWhole())
    S.Warnings.push_back("thread " + std::to_string(Tid) +
                         " is in the kernel and cannot be stopped, so its "
                         "stack ends early");
  return Frames.value_or(Stack());
}

static Snapshot failed(const Failure &Why) {
  Snapshot S;
  S.Error = Why.what();
  return S;
}

Snapshot snapshotProcess(const std::string &Text) try {
  pid_t Pid = findProcess(Text);
  std::vector<pid_t> Tids = listThreads(Pid);
  if (Tids.empty() || readStatus(Tids[0]).Tracer)
    throw Failure(explainTraceRefusal(Tids.empty() ? Pid : Tids[0], EPERM));
  Snapshot S;
  S.Pid = Pid;
  ObjectFinder Files;
  S.Space.mapAll(Tids[0], Files);
  for (pid_t Tid : Tids)
    if (std::optional<Stack> Frames = walkThread(S, Tid))
      S.Threads.push_back({Tid, threadName(Tid), std::move(*Frames)});
  if (S.Threads.empty())
    throw Failure(explainTraceRefusal(Pid, ESRCH));
  return S;
} catch (const Failure &Why) {
  return failed(Why);
}

Snapshot snapshotCore(const std::string &Path, const std::string &Sysroot) try {
  CoreFile Core(Path, Sysroot);
  Snapshot S{Core.Pid, Core.Signal, Core.Space, {}, Core.Warnings};
  for (const CoreFile::Thread &T : Core.Threads)
    S.Threads.push_back({T.Tid, Core.Name, S.Space.walk(T, Core)});
  return S;
} catch (const Failure &Why) {
  return failed(Why);
}

} // namespace fpchain::stack
