#include "Ledger.h"

namespace fpchain::profile {
namespace {

/// How long a debt waits for a tick to hit the kernel, before it goes to
/// whichever stack is current.
constexpr uint32_t MaxBeatsInDebt = 250;

/// How often beats that come on time are checked against the CPU clock.
constexpr uint32_t MaxBeatsOnTrust = 32;

/// A signal this soon after a sample was already waiting.
constexpr Nanoseconds BackToBack = 40000;

/// Walks get one part in so many of a thread's time, and an advance, which
/// covers those that find their caches cold.
constexpr uint32_t WalkShare = 10;
constexpr Nanoseconds Advance = 20 * Millisecond;

/// How many walks after a slow one are timed exactly.
constexpr uint32_t TimedAfterSlowWalk = 8;

CpuTime timersClock() {
  return Shared.QuietTimers ? CpuTime::TickedTotal : CpuTime::TickedUser;
}

/// Expiries fall between ticks. One that fell on a tick would also be taken for
/// due at the next, even if the clock had not advanced.
void setTimer(int Timer, int Flags, Nanoseconds First) {
  KernelTime Setting[] = {KernelTime::from(Shared.Tick / 2),
                          KernelTime::from(First)};
  if (Timer >= 0)
    sys(SYS_timer_settime, Timer, Flags, Setting);
}

Nanoseconds wholePeriods(Nanoseconds Time) {
  return divide(Time, Shared.Period) * Shared.Period;
}

/// Subtracts, but not below zero.
Nanoseconds less(Nanoseconds A, Nanoseconds B) { return A > B ? A - B : 0; }

Nanoseconds least(Nanoseconds A, Nanoseconds B) { return A < B ? A : B; }

} // namespace

void Ledger::open(int Thread) {
  Tid = Thread;
  Accounted = Debt = LastSample = LastBeat = EarnedAt = WalksToTime = 0;
  Resting = false;
  Floor = 0;
  takeKernelTicks();
  sigevent Event;
  __builtin_memset_inline(&Event, 0, sizeof Event);
  Event.sigev_value.sival_ptr = &Shared;
  Event.sigev_signo = Shared.Signal;
  Event.sigev_notify = SIGEV_THREAD_ID;
  Event._sigev_un._tid = Tid;
  if (sys(SYS_timer_create, threadClock(Tid, timersClock()), &Event, &Timer))
    Timer = -1;
}

void Ledger::close() {
  if (Timer >= 0)
    sys(SYS_timer_delete, Timer);
}

void Ledger::switchTimer(bool On) const {
  setTimer(Timer, 0, On ? Shared.Tick / 4 : 0);
}

Nanoseconds Ledger::readTimersClock() const {
  return readClock(threadClock(Tid, timersClock()));
}

void Ledger::resumeTimer(Nanoseconds Since) const {
  setTimer(Timer, TIMER_ABSTIME, Since + Shared.Tick / 4);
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
  Debt = 0;
  return Settled;
}

Nanoseconds Ledger::readOwed(bool AtBeat) {
  Nanoseconds Now = readClock(threadClock(Tid));
  if (Nanoseconds From = Floor.exchange(0)) {
    // The event's period may have begun before a pause.
    Accounted = AtBeat ? least(From, less(Now, Shared.Period)) : From;
    Debt = 0;
  }
  BeatsOnTrust = 0;
  return less(Now, Accounted);
}

Charge Ledger::chargeBeat(Nanoseconds Now) {
  bool OnTime = Now - LastBeat < Shared.Period * 3 / 2;
  LastBeat = Now;
  BeatsInDebt = Debt ? BeatsInDebt + 1 : 0;
  Charge C;
  C.User = Shared.Period;
  if (OnTime && !Floor && ++BeatsOnTrust < MaxBeatsOnTrust)
    return C;

  Nanoseconds Owed = readOwed(/*AtBeat=*/true), OldDebt = Debt;
  C.User = least(Owed, Shared.Period);
  Debt = wholePeriods(Owed - C.User);
  Nanoseconds Paid = 0;
  if (!Shared.QuietTimers || BeatsInDebt >= MaxBeatsInDebt)
    Paid = Debt;
  // Had the kernel taken more than a tick, the timer would have come first. So
  // the signal was blocked, or a hypervisor took the time.
  else if (Debt > OldDebt + Shared.Tick + Shared.Period)
    Paid = Debt - OldDebt;
  if (Paid && !Shared.QuietTimers)
    C.Kernel = least(Paid, wholePeriods(takeKernelTicks() + Shared.Tick));
  C.User += Paid - C.Kernel;
  Debt -= Paid;
  return C;
}

/// A beat that came during the last walk has the same stack.
Charge Ledger::chargeQueuedBeat() {
  Charge C;
  if (readOwed(/*AtBeat=*/false) >= Shared.Period) {
    C.User = Shared.Period;
    C.SameStack = true;
    Debt = less(Debt, C.User);
  }
  return C;
}

Charge Ledger::chargeTickBesideEvent() {
  Charge C;
  if (takeKernelTicks()) {
    C.Kernel = wholePeriods(readOwed(/*AtBeat=*/false));
    Debt = 0;
  }
  return C;
}

Charge Ledger::chargeTickAlone() {
  Nanoseconds Kernel = takeKernelTicks(), Owed = readOwed(/*AtBeat=*/false);
  Nanoseconds Weight = Shared.Period > Shared.Tick ? wholePeriods(Owed) : Owed;
  Charge C;
  if (!Shared.QuietTimers) {
    C.Kernel = least(Weight, Kernel);
    C.User = Weight - C.Kernel;
    return C;
  }
  if (Shared.Period <= Shared.Tick) {
    // A signal has to wait for the end of a system call. That part of the time
    // is the next tick's, or calls would get more than their share.
    if (Kernel)
      Weight = least(Owed, Kernel);
    Debt = Owed - Weight;
  }
  (Kernel ? C.Kernel : C.User) = Weight;
  return C;
}

Charge Ledger::chargeAfterRest(bool FromTimer) {
  Charge C;
  // What is owed meanwhile is a debt, in case the thread ends first.
  Debt = wholePeriods(readOwed(/*AtBeat=*/false));
  bool InKernel = FromTimer && takeKernelTicks();
  if (Accounted + Debt < less(EarnedAt, WalkShare * Advance))
    return C;
  (InKernel && Shared.QuietTimers ? C.Kernel : C.User) = Debt;
  Debt = 0;
  Resting = false;
  return C;
}

void Ledger::markEndOfSample() {
  Nanoseconds Start = LastSample;
  LastSample = readClock(CLOCK_MONOTONIC);
  Nanoseconds Took = LastSample - Start;
  if (Took * WalkShare < samplingInterval())
    return;
  // The thread may have been preempted, so only its CPU clock can tell.
  Nanoseconds Now = readClock(threadClock(Tid));
  Took = least(Took, less(Now, WalkBegan));
  WalksToTime = TimedAfterSlowWalk;
  Nanoseconds Began = less(Now, Took);
  EarnedAt = (EarnedAt > Began ? EarnedAt : Began) + WalkShare * Took;
  Resting = EarnedAt > Now + WalkShare * Advance;
  BeatsOnTrust = MaxBeatsOnTrust;
}

Charge Ledger::chargeSignal(bool FromTimer, bool HasEvent) {
  Nanoseconds Now = readClock(CLOCK_MONOTONIC);
  bool Queued = Now - LastSample < BackToBack;
  Charge C;
  if (Resting)
    C = chargeAfterRest(FromTimer);
  else if (!FromTimer)
    C = Queued ? chargeQueuedBeat() : chargeBeat(Now);
  else if (Queued)
    takeKernelTicks(); // it hit the delivery of the last signal
  else
    C = HasEvent ? chargeTickBesideEvent() : chargeTickAlone();
  Accounted += C.User + C.Kernel;
  if (!C.User && !C.Kernel)
    return C;
  LastSample = Now;
  // The account is behind the clock by less than a period.
  WalkBegan = WalksToTime ? readClock(threadClock(Tid))
                          : Accounted + Debt + Shared.Period;
  WalksToTime -= WalksToTime && !C.SameStack;
  return C;
}

} // namespace fpchain::profile
