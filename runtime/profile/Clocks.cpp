#include "Clocks.h"

#include "Writer.h"

#include <linux/perf_event.h>
#include <sys/resource.h>

namespace fpchain::profile {
namespace {

/// Nothing shows when a handler with SA_NODEFER has left by longjmp. It is
/// taken to have, after so much CPU time.
constexpr Nanoseconds LongestHandler = 100 * Millisecond;

/// The writer needs a few for the files that it reads.
bool leavesSpareDescriptors(int Fd) {
  uint64_t Limits[2];
  return sys(SYS_prlimit64, 0, RLIMIT_NOFILE, 0, Limits) ||
         uint64_t(Fd) + 8 < Limits[0];
}

/// Returns a file descriptor or a negated errno value.
int createEvent(int Tid) {
  perf_event_attr Attr;
  __builtin_memset_inline(&Attr, 0, sizeof Attr);
  Attr.size = PERF_ATTR_SIZE_VER0;
  Attr.type = PERF_TYPE_SOFTWARE;
  Attr.config = PERF_COUNT_SW_CPU_CLOCK;
  Attr.sample_period = Shared.Period;
  Attr.exclude_kernel = Attr.exclude_hv = true;
  int Fd = sys(SYS_perf_event_open, &Attr, Tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
  if (Fd < 0)
    return Fd;
  f_owner_ex Owner = {F_OWNER_TID, Tid};
  long Error = leavesSpareDescriptors(Fd)
                   ? sys(SYS_fcntl, Fd, F_SETOWN_EX, &Owner)
                   : -EMFILE;
  if (!Error)
    Error = sys(SYS_fcntl, Fd, F_SETSIG, Shared.Signal);
  if (!Error)
    Error = sys(SYS_fcntl, Fd, F_SETFL, O_ASYNC);
  if (Error)
    sys(SYS_close, Fd);
  return Error ? int(Error) : Fd;
}

void closeEvent(Thread &T) {
  if (T.Event >= 0)
    sys(SYS_close, T.Event);
  T.Event = -1;
  T.HasEvent = T.MayHaveEvent = T.TriedEvent = T.Muted = false;
}

void switchEvent(Thread &T, bool On) {
  if (T.Event >= 0)
    sys(SYS_ioctl, T.Event,
        On ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE);
}

/// No tick will pay the thread's debt now, so its last stack gets it.
void settle(Thread &T) {
  if (T.Busy.exchange(true))
    return;
  T.enqueue(T.Time.settle(), 0);
  T.Busy = false;
}

void openEvent(Thread &T) {
  T.MayHaveEvent = true;
  if (T.RefusesEvent) {
    T.MayHaveEvent = false;
    return;
  }
  T.TriedEvent = true;
  int Fd = createEvent(T.Tid);
  if (Fd < 0) {
    T.MayHaveEvent = false;
    if (Fd != -ESRCH && Fd != -EMFILE && Fd != -ENFILE && Fd != -ENOMEM)
      Shared.UseEvents = false;
    return;
  }
  T.Event = Fd;
  T.HasEvent = true;
  if (!Shared.QuietTimers)
    T.Time.switchTimer(false);
}

bool blocks(const Thread &T, int Signal, bool IfUnknown) {
  SignalSet Blocked;
  return readBlockedSignals(TaskFile::of(T.Tid, "status").str(), Blocked)
             ? Blocked.has(Signal)
             : IfUnknown;
}

bool hasLeftHandler(const Thread &T) {
  if (T.Hold.DeferredSignal)
    return !blocks(T, T.Hold.DeferredSignal, /*IfUnknown=*/true);
  return T.Time.readTimersClock() > T.Hold.Since + LongestHandler;
}

} // namespace

void openClocks(Thread &T) {
  T.Time.open(T.Tid);
  T.Event = -1;
  closeEvent(T);
  T.RefusesEvent = false;
  T.SilentSince = T.Hold.Frame = T.Signals = T.SignalsSeen = 0;
}

void closeClocks(Thread &T) {
  closeEvent(T);
  T.Time.close();
  settle(T);
}

void updateTimer(Thread &T) {
  T.Time.switchTimer(Shared.Sampling && !T.Hold.Frame &&
                     (!T.HasEvent || Shared.QuietTimers));
}

bool markHeld(Thread &T, uintptr_t Frame, int DeferredSignal) {
  // An earlier hold that is not further up the stack was left by longjmp.
  if (Frame < T.Hold.Frame)
    return false;
  T.Hold = {Frame, DeferredSignal, T.Time.readTimersClock(), true};
  // Only the writer can switch the event. So that the next handler need not
  // wait for it, the thread does without one for a while.
  T.RefusesEvent = true;
  updateTimer(T);
  return true;
}

bool awaitSilence(Thread &T) {
  if (T.MayHaveEvent)
    hurryWriter();
  for (int Tries = 0; T.MayHaveEvent; ++Tries) {
    if (Tries == 2000)
      return false;
    sleepFor(Millisecond / 20);
  }
  siginfo_t Info;
  while (takePendingSignal(Shared.Signal, &Info))
    if (!isFromClock(Info)) {
      resendSignal(&Info);
      break;
    }
  return true;
}

void endHold(Thread &T) {
  Locked Guard(TableLock);
  T.Hold.Frame = 0;
  if (Shared.Sampling)
    T.Time.resumeTimer(T.Hold.Since);
}

void reviewHolds() {
  forEachThread([](Thread &T) {
    if (!T.RefusesEvent)
      return;
    Locked Guard(TableLock);
    if (!T.Hold.Frame) {
      T.RefusesEvent = T.Hold.Recent;
      T.Hold.Recent = false;
    } else if (hasLeftHandler(T)) {
      T.Hold.Frame = 0;
      T.Time.skipToNow();
      updateTimer(T);
    }
  });
}

void updateEvents() {
  forEachThread([](Thread &T) {
    if (!T.TriedEvent && Shared.UseEvents && Shared.Sampling)
      openEvent(T);
    if (T.RefusesEvent)
      closeEvent(T);
  });
}

void closeEvents() { forEachThread(closeEvent); }

void startClocks() {
  Locked Guard(TableLock);
  Shared.Sampling = true;
  forEachThread([](Thread &T) {
    T.Time.skipToNow();
    switchEvent(T, !T.Muted);
    updateTimer(T);
  });
}

void stopClocks() {
  Locked Guard(TableLock);
  Shared.Sampling = false;
  forEachThread([](Thread &T) {
    switchEvent(T, false);
    T.Time.switchTimer(false);
    settle(T);
  });
}

bool muteBlockedThreads() {
  forEachThread([](Thread &T) {
    if (T.Event < 0)
      return;
    uint32_t Signals = T.Signals;
    bool Silent = Signals == T.SignalsSeen;
    T.SignalsSeen = Signals;
    // A thread that was preempted in the handler has the signal blocked too, so
    // only one that runs on in silence counts.
    if (Silent) {
      Nanoseconds Now = readClock(threadClock(T.Tid));
      if (!T.SilentSince)
        T.SilentSince = Now;
      if (Now < T.SilentSince + 8 * Shared.Period)
        return;
      T.SilentSince = Now;
    } else {
      T.SilentSince = 0;
    }
    bool Mute = Silent && blocks(T, Shared.Signal, /*IfUnknown=*/false);
    if (Mute || T.Muted)
      T.Time.skipToNow();
    if (Mute != T.Muted)
      switchEvent(T, !Mute);
    T.Muted = Mute;
  });
  bool Any = false;
  forEachThread([&](Thread &T) { Any |= T.Muted; });
  return Any;
}

void skipLostTime() {
  forEachThread([](Thread &T) { T.Time.skipToNow(); });
}

} // namespace fpchain::profile
