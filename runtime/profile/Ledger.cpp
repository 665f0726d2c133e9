#include "Ledger.h"

namespace fpchain::profile {
namespace {

/// How long a debt waits for a tick to hit the kernel, before it goes to
/// whichever stack is current.
constexpr uint32_t MaxBeatsInDebt = 250;

/// A signal this soon after a sample was already waiting.
constexpr Nanoseconds BackToBack = 40000;

Nanoseconds wholePeriods(Nanoseconds Time) {
  return Time < Shared.Period ? 0 : Time - Time % Shared.Period;
}

/// Subtracts, but not below zero.
Nanoseconds less(Nanoseconds A, Nanoseconds B) { return A > B ? A - B : 0; }

Nanoseconds least(Nanoseconds A, Nanoseconds B) { return A < B ? A : B; }

} // namespace

void Ledger::open(int Thread) {
  Tid = Thread;
  Accounted = LastSample = Debt = BeatsInDebt = 0;
  skipToNow();
  sigevent Event;
  __builtin_memset_inline(&Event, 0, sizeof Event);
  Event.sigev_value.sival_ptr = &Shared;
  Event.sigev_signo = SampleSignal;
  Event.sigev_notify = SIGEV_THREAD_ID;
  Event._sigev_un._tid = Tid;
  if (sys(SYS_timer_create, threadClock(Tid), &Event, &Timer))
    Timer = -1;
}

void Ledger::close() {
  if (Timer >= 0)
    sys(SYS_timer_delete, Timer);
}

void Ledger::setTimer(Nanoseconds Delay) const {
  KernelTime Setting[] = {KernelTime::from(Shared.Tick / 4),
                          KernelTime::from(Delay)};
  if (Timer >= 0)
    sys(SYS_timer_settime, Timer, 0, Setting);
}

void Ledger::skipToNow() {
  takeKernelTicks();
  Floor = readClock(threadClock(Tid));
}

/// The time of the ticks that have hit the kernel since the last call.
Nanoseconds Ledger::takeKernelTicks() {
  Nanoseconds Total = readClock(threadClock(Tid, CpuTime::TickedTotal));
  Nanoseconds Kernel =
      less(Total, readClock(threadClock(Tid, CpuTime::TickedUser)));
  Nanoseconds New = less(Kernel, KernelTicks.exchange(Kernel));
  return New > Shared.Tick / 2 ? New : 0;
}

Nanoseconds Ledger::settle() {
  Nanoseconds Settled = Debt;
  Accounted += Settled;
  Debt = BeatsInDebt = 0;
  return Settled;
}

Charge Ledger::chargeBeat(Nanoseconds Now, Nanoseconds Owed) {
  Charge C;
  C.User = least(Owed, Shared.Period);
  Debt = wholePeriods(Owed - C.User);
  if (!Shared.QuietTimers) {
    C.Kernel = Debt;
    Debt = 0;
    return C;
  }
  // Had the kernel taken more than a tick, the timer would have come first. So
  // the signal was blocked, or a hypervisor took the time.
  bool NotKernel =
      LastSample && Now - LastSample > Shared.Tick + 2 * Shared.Period;
  if (Debt && !NotKernel && BeatsInDebt != MaxBeatsInDebt) {
    // Ticks from before the timer ran say nothing of where its next one falls.
    if (!BeatsInDebt++)
      takeKernelTicks();
    return C;
  }
  C.User += Debt;
  Debt = BeatsInDebt = 0;
  // Keep the timer from firing unless the next beat is missed.
  setTimer(Shared.Period * 3 / 2);
  return C;
}

Charge Ledger::chargeTickBesideEvent(Nanoseconds Owed) {
  Charge C;
  if (takeKernelTicks()) {
    C.Kernel = wholePeriods(Owed);
    Debt = BeatsInDebt = 0;
  }
  return C;
}

Charge Ledger::chargeTickAlone(Nanoseconds Owed) {
  Nanoseconds Kernel = takeKernelTicks(), Weight = Owed;
  if (Shared.Period > Shared.Tick) {
    // Wake one tick before the next sample is due, to see where the last falls.
    Weight = wholePeriods(Owed);
    Nanoseconds Delay =
        less(Shared.Period, Owed - Weight + Shared.Tick * 3 / 2);
    if (Weight && Delay)
      setTimer(Delay);
  } else if (Kernel) {
    // The signal had to wait for the end of the call. That part of the time is
    // the next tick's, or calls would get more than their share.
    Weight = least(Owed, Kernel);
  }
  Debt = Shared.Period > Shared.Tick ? 0 : Owed - Weight;
  Charge C;
  (Kernel ? C.Kernel : C.User) = Weight;
  return C;
}

Charge Ledger::chargeSignal(bool FromTimer, bool HasEvent) {
  Nanoseconds Now = readClock(threadClock(Tid));
  if (Nanoseconds From = Floor.exchange(0); From > Accounted) {
    // The event's period may have begun before a pause.
    Accounted = FromTimer ? From : least(From, less(Now, Shared.Period));
    LastSample = Debt = 0;
  }
  Nanoseconds Owed = less(Now, Accounted);

  Charge C;
  if (!LastSample || Now >= LastSample + BackToBack) {
    C = !FromTimer ? chargeBeat(Now, Owed)
        : HasEvent ? chargeTickBesideEvent(Owed)
                   : chargeTickAlone(Owed);
  } else if (FromTimer) {
    takeKernelTicks(); // it hit the delivery of the last signal
  } else if (Owed >= Shared.Period) {
    // If a walk outlasts the period, walking for each beat would never end.
    C.User = Shared.Period;
    C.SameStack = true;
    Debt = less(Debt, C.User);
  }
  Accounted += C.User + C.Kernel;
  if (C.User || C.Kernel)
    LastSample = Now;
  return C;
}

} // namespace fpchain::profile
