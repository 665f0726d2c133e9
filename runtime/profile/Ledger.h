// Decides how much of a thread's CPU time each signal stands for.
//
// Each thread has two clocks, and both send it the signal:
//
// - A perf event fires once a period. Beats that fall in the kernel are left
//   out, because their signals would interrupt blocking calls. They become a
//   debt, which the stack of the next beat need not have caused.
// - A CPU-time timer fires on ticks of the scheduler, and is delivered as the
//   thread returns to user code. Ticks that hit the kernel are thus a fair
//   sample of the stacks that enter it, and those pay the debt. Without an
//   event, the timer takes every sample.
//
// Some kernels raise a timer's signal in the middle of a system call. There the
// timer counts only user time, and the next sample pays the debt.
//
// Reading a thread's exact CPU clock makes the scheduler check its time slice,
// which doubles the context switches of a busy machine. So a beat that comes on
// time by the wall clock does without, and the timer is on the ticked clock.
//
// A walk can take any time at all. Slow ones are paid for out of a tenth of the
// thread's time: signals are ignored until it has earned them back, and the
// next sample stands for all of that time.
#ifndef FPCHAIN_RUNTIME_PROFILE_LEDGER_H
#define FPCHAIN_RUNTIME_PROFILE_LEDGER_H

#include "Sampler.h"

#pragma GCC visibility push(hidden)

namespace fpchain::profile {

struct Charge {
  Nanoseconds User = 0, Kernel = 0;
  /// The stack is still the last one, and need not be walked.
  bool SameStack = false;
};

class Ledger {
public:
  /// Creates the timer, stopped. The account begins at the thread's birth, so
  /// the first sample of one that was found late makes up for the delay.
  void open(int Thread);
  void close();

  void switchTimer(bool On) const;
  Nanoseconds readTimersClock() const;
  /// As if the timer had been on since then: a tick that it missed fires now.
  void resumeTimer(Nanoseconds Since) const;

  /// No sample is to stand for the time since the last. Any thread may call it.
  void skipToNow();

  // For the thread's signal handler, or whoever has locked it out.

  Charge chargeSignal(bool FromTimer, bool HasEvent);
  void markEndOfSample();
  Nanoseconds timeOfSample() const { return LastSample; }
  /// Clears the debt as of the last sample, and returns it.
  Nanoseconds settle();

private:
  Nanoseconds readOwed(bool AtBeat);
  Charge chargeBeat(Nanoseconds Now);
  Charge chargeQueuedBeat();
  Charge chargeAfterRest(bool FromTimer);
  Charge chargeTickBesideEvent();
  Charge chargeTickAlone();
  Nanoseconds takeKernelTicks();

  int Tid;
  int Timer; // or -1
  std::atomic<Nanoseconds> Floor;
  /// The time of the ticks that had hit the kernel, when last looked at.
  std::atomic<Nanoseconds> KernelTicks;
  Nanoseconds Accounted; // what samples stand for so far
  Nanoseconds Debt;
  Nanoseconds LastSample, LastBeat; // by the wall clock
  /// When the slow walks so far will have been earned, by the CPU clock.
  Nanoseconds EarnedAt;
  Nanoseconds WalkBegan; // by the CPU clock, at the latest
  uint32_t WalksToTime;
  bool Resting;
  uint32_t BeatsInDebt, BeatsOnTrust;
};

} // namespace fpchain::profile

#pragma GCC visibility pop

#endif
