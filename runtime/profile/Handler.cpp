// The signal handler: what time a signal stands for, and the stack that gets it.
#include "Mappings.h"
#include "PerfData.h"
#include "Threads.h"
#include "Writer.h"
#include "fpchain/walk.h"

#include <linux/prctl.h>
#include <ucontext.h>

namespace fpchain::profile {
namespace {

/// How many samples missed beats wait for a tick to find the thread in the
/// kernel, before they go to whichever stack is current.
constexpr uint32_t MaxSamplesInDebt = 250;

SignalAction Displaced;

struct Interrupt {
  Thread &T;
  const ucontext_t *Context;
  bool FromTimer;
};

struct Charge {
  Nanoseconds User = 0, Kernel = 0;
};

Nanoseconds wholePeriods(Nanoseconds Time) {
  return Time < Shared.Period ? 0 : Time - Time % Shared.Period;
}

/// How far the ticks that hit the kernel have advanced since the last call.
int64_t newKernelTicks(Thread &T) {
  int64_t Ticked = readClock(threadClock(T.Tid, CpuTime::TickedTotal)) -
                   readClock(threadClock(T.Tid, CpuTime::TickedUser));
  int64_t New = Ticked - T.Time.KernelTicked;
  T.Time.KernelTicked = Ticked;
  return New;
}

/// An event stands for one period. Whatever else is owed is beats that it
/// missed in the kernel, which this stack need not have caused.
Charge chargeEvent(Thread &T, Nanoseconds Owed) {
  Charge C;
  C.User = Owed < Shared.Period ? Owed : Shared.Period;
  Nanoseconds Debt = wholePeriods(Owed - C.User);
  if (Debt && Shared.QuietTimers && ++T.Time.SamplesInDebt < MaxSamplesInDebt)
    return C;
  C.Kernel = Debt;
  T.Time.SamplesInDebt = 0;
  // Keep the timer from firing unless the next beat is missed.
  if (Shared.QuietTimers)
    T.setTimer(Shared.Period * 3 / 2);
  return C;
}

/// A tick that hit the kernel is a fair sample of the stacks that enter it.
Charge chargeTickBesideEvent(Thread &T, Nanoseconds Owed) {
  Charge C;
  if (newKernelTicks(T) > int64_t(Shared.Tick / 2)) {
    C.Kernel = wholePeriods(Owed);
    T.Time.SamplesInDebt = 0;
  }
  return C;
}

Charge chargeTickAlone(Thread &T, Nanoseconds Owed) {
  int64_t New = newKernelTicks(T), Weight = int64_t(Owed);
  // More than that dates from a time when the thread was not sampled.
  T.Time.KernelOwed += New < 2 * Weight ? New : Weight;
  Charge C;
  if (T.Time.KernelOwed > Weight / 2) {
    T.Time.KernelOwed -= Weight;
    C.Kernel = Owed;
  } else {
    C.User = Owed;
  }
  return C;
}

uint16_t describe(fpchain_end End) {
  if (End == FPCHAIN_END_COMPLETE)
    return perfdata::StackWhole;
  return End == FPCHAIN_END_BUFFER_FULL ? perfdata::StackCut
                                        : perfdata::StackBroken;
}

void enqueue(Thread &T, size_t Depth, uint16_t Misc, Nanoseconds Weight) {
  if (!Weight)
    return;
  Nanoseconds Interval = Shared.Period;
  if (!T.HasEvent && !Shared.UseEvents && Shared.Tick > Interval)
    Interval = Shared.Tick;
  uint32_t Intervals =
      Weight <= Interval ? 1 : uint32_t((Weight + Interval / 2) / Interval);
  Sample *S = Shared.Queue.reserve(Depth);
  if (!S) {
    Shared.Dropped += Intervals;
    return;
  }
  S->Time = readClock(CLOCK_MONOTONIC);
  S->Weight = Weight;
  S->Intervals = Intervals;
  S->Tid = T.Tid;
  S->Depth = Depth;
  S->Misc = Misc;
  sys(SYS_prctl, PR_GET_NAME, S->Name);
  S->Renamed = T.Unnamed || !sameBytes(S->Name, T.Name, sizeof T.Name);
  if (S->Renamed) {
    T.Unnamed = false;
    copyBytes(T.Name, S->Name, sizeof T.Name);
  }
  // Readers take every entry but the first for a return address, and look up
  // the byte before it.
  for (size_t I = 0; I != Depth; ++I)
    S->pcs()[I] = reinterpret_cast<uintptr_t>(T.Pcs[I]) +
                  (I && T.Kinds[I] != FPCHAIN_ENTRY_RETURN_ADDRESS);
  if (Shared.Queue.commit(*S))
    wakeWriter();
}

void takeSample(void *Argument) {
  auto [T, Context, FromTimer] = *static_cast<Interrupt *>(Argument);
  printPostedWarning();
  Ledger &Time = T.Time;
  Nanoseconds Now = readClock(threadClock(T.Tid));
  // Signals queue up while they are blocked, or if a walk outlasts the period.
  if (Now < Time.LastSample + Shared.Period / 8)
    return;
  if (Nanoseconds Floor = T.Floor.exchange(0); Floor > Time.Accounted) {
    // The event's period may have begun before a pause.
    Nanoseconds Began = Now > Shared.Period ? Now - Shared.Period : 0;
    Time.Accounted = !FromTimer && Began < Floor ? Began : Floor;
  }
  if (Now <= Time.Accounted)
    return;
  Nanoseconds Owed = Now - Time.Accounted;
  Charge C = !FromTimer   ? chargeEvent(T, Owed)
             : T.HasEvent ? chargeTickBesideEvent(T, Owed)
                          : chargeTickAlone(T, Owed);
  if (!C.User && !C.Kernel)
    return;
  Time.Accounted += C.User + C.Kernel;

  fpchain_walk_result Walk = fpchain_walk(Context, T.Pcs, T.Kinds, MaxDepth);
  uint16_t Misc = describe(Walk.end);
  // The last entry of a broken stack may be any number.
  bool Waited = announceObjects(
      T.Pcs, Walk.count - (Misc == perfdata::StackBroken && Walk.count > 1));
  enqueue(T, Walk.count, Misc, C.User);
  enqueue(T, Walk.count, Misc | perfdata::InKernel, C.Kernel);
  if (Waited || Walk.count > 256)
    Time.LastSample = readClock(threadClock(T.Tid));
  else if (C.User)
    Time.LastSample = Now;
}

/// Gives the signal back to libc and has it delivered again, so that a thread
/// is cancelled on its own stack and with its own mask. The writer then claims
/// the signal anew.
void passOn(siginfo_t *Info) {
  swapSignalAction(SampleSignal, &Displaced, nullptr);
  int Pid = processId(), Tid = threadId();
  if (sys(SYS_rt_tgsigqueueinfo, Pid, Tid, SampleSignal, Info))
    sys(SYS_tgkill, Pid, Tid, SampleSignal);
  hurryWriter();
}

void onSignal(int, siginfo_t *Info, void *Context) {
  bool FromTimer =
      Info->si_code == SI_TIMER && Info->si_value.sival_ptr == &Shared;
  if (!FromTimer && Info->si_code != POLL_IN)
    return passOn(Info);
  Thread *T = findThread(threadId());
  if (!T)
    return;
  T->Signals.fetch_add(1, std::memory_order_relaxed);
  if (!Shared.Sampling)
    return T->stopTimer();
  // Returning from the handler installs the signal stack in its context.
  auto *Interrupted = static_cast<ucontext_t *>(Context);
  T->coverSignalStack(Interrupted->uc_stack);
  Interrupt Argument = {*T, Interrupted, FromTimer};
  fpchain_call_on_stack(&Argument, takeSample, T->workStack());
}

} // namespace

bool claimSampleSignal() {
  SignalAction Current;
  if (swapSignalAction(SampleSignal, nullptr, &Current) ||
      Current.Handler == onSignal)
    return false;
  constexpr unsigned long HasRestorer = 0x04000000;
  void *Restorer = fpchain_signal_return();
  SignalAction Ours = {onSignal, SA_SIGINFO | SA_RESTART | SA_ONSTACK, Restorer,
                       allSignals()};
  if (Restorer)
    Ours.Flags |= HasRestorer;
  // The kernel stores what it displaces only after the handler can run.
  Displaced = Current;
  swapSignalAction(SampleSignal, &Ours, &Displaced);
  return true;
}

} // namespace fpchain::profile
