#include "process/Ptrace.h"

#include <algorithm>
#include <csignal>
#include <elf.h>
#include <future>
#include <sys/ptrace.h>
#include <sys/uio.h>

namespace fpchain::process {

std::string readNote(pid_t Tid, unsigned Type) {
  // A whole number of every kind's entries, and more than any has.
  char Buffer[512];
  iovec Filled = {Buffer, sizeof Buffer};
  if (ptrace(PTRACE_GETREGSET, Tid, uintptr_t(Type), &Filled))
    return {};
  return {Buffer, Filled.iov_len};
}

std::optional<StoppedThread> readStoppedThread(pid_t Tid) {
  StoppedThread Thread{{readNote(Tid, NT_PRSTATUS)}};
  const Abi *Its = abiOfSet(Thread.Set);
  if (!Its)
    return std::nullopt;
  std::string Note;
  if (Its->ThreadPointerNote)
    Note = readNote(Tid, Its->ThreadPointerNote);
  Thread.ThreadPointer = Its->ThreadPointer(Thread.Set, Note);
#ifdef __arm__
  // Its own kernel has a request in place of the note.
  ptrace(PTRACE_GET_THREAD_AREA, Tid, nullptr, &Thread.ThreadPointer);
#endif
  return Thread;
}

bool writeRegisters(pid_t Tid, const RegisterSet &Set) {
  iovec Bytes = {const_cast<char *>(Set.Bytes.data()), Set.Bytes.size()};
  return !ptrace(PTRACE_SETREGSET, Tid, uintptr_t(NT_PRSTATUS), &Bytes);
}

bool restartCall(pid_t Tid, std::optional<BlockedCall> Before) {
  RegisterSet Set{readNote(Tid, NT_PRSTATUS)};
  const Abi *Its = abiOfSet(Set);
  if (!Its)
    return false;
  auto Try = [&](const std::optional<BlockedCall> &Call) {
    return Its->Restart(Set, Call.value_or(BlockedCall())) &&
           writeRegisters(Tid, Set);
  };
  return Try(Before) || (Its == &ARM && Try(readBlockedCall(Tid)));
}

static siginfo_t causeOfStop(pid_t Tid) {
  siginfo_t Info = {};
  ptrace(PTRACE_GETSIGINFO, Tid, nullptr, &Info);
  return Info;
}

bool isInterrupted(pid_t Tid) {
  return causeOfStop(Tid).si_code >> 8 == PTRACE_EVENT_STOP;
}

bool isSuspended(pid_t Tid) {
  return isInterrupted(Tid) && causeOfStop(Tid).si_signo != SIGTRAP;
}

/// Leaves the thread stopped. It does not wait(), so the stop is still there
/// for a Tracer to collect, and a signal is not lost if we are killed.
static int interrupt(pid_t Tid, Nanoseconds Patience,
                     const std::function<void(const StoppedThread &)> &Look) {
  std::optional<BlockedCall> Before = readBlockedCall(Tid);
  if (ptrace(PTRACE_INTERRUPT, Tid, nullptr, nullptr))
    return errno;
  for (Nanoseconds Start = now();;) {
    if (std::optional<StoppedThread> Thread = readStoppedThread(Tid)) {
      restartCall(Tid, Before);
      Look(*Thread);
      return 0;
    }
    ThreadStatus Status = readStatus(Tid);
    if (!Status.lives())
      return ESRCH;
    // One that we have woken may wait long for a processor. Were we to leave
    // now, its call would fail with EINTR.
    bool IsOnItsWay = Status.State == 'R' || Status.State == 't';
    Nanoseconds Waited = now() - Start;
    if (Waited >= (IsOnItsWay ? 20 * Second : Patience))
      return ETIMEDOUT;
    usleep(std::min(Waited / 4, 5 * Millisecond) / Microsecond);
  }
}

int pauseThread(pid_t Tid, Nanoseconds Patience,
                const std::function<void(const StoppedThread &)> &Look) {
  if (readStatus(Tid).Tracer == gettid())
    return interrupt(Tid, Patience, Look);
  // The only way to let go of a thread that has not stopped is to exit.
  auto Trace = [&] {
    if (ptrace(PTRACE_SEIZE, Tid, nullptr, nullptr))
      return errno;
    int Error = interrupt(Tid, Patience, Look);
    if (!Error)
      ptrace(PTRACE_DETACH, Tid, nullptr,
             uintptr_t(isInterrupted(Tid) ? 0 : causeOfStop(Tid).si_signo));
    return Error;
  };
  return std::async(std::launch::async, Trace).get();
}

} // namespace fpchain::process
