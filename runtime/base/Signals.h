// Signal masks and actions as the kernel has them. libc hides its own signals.
#ifndef FPCHAIN_RUNTIME_BASE_SIGNALS_H
#define FPCHAIN_RUNTIME_BASE_SIGNALS_H

#include "base/System.h"

#include <signal.h>

#pragma GCC visibility push(hidden)

namespace fpchain::base {

/// A set of signals, aligned as the kernel's.
struct SignalSet {
  static constexpr unsigned WordBits = 8 * sizeof(long);
  unsigned long Words[64 / WordBits];

  bool has(int Signal) const { return Words[word(Signal)] & bit(Signal); }
  void add(int Signal) { Words[word(Signal)] |= bit(Signal); }
  void remove(int Signal) { Words[word(Signal)] &= ~bit(Signal); }

private:
  static unsigned word(unsigned Signal) { return (Signal - 1) / WordBits; }
  static unsigned long bit(unsigned Signal) {
    return 1UL << (Signal - 1) % WordBits;
  }
};

inline SignalSet allSignals() {
  SignalSet All;
  for (unsigned long &Word : All.Words)
    Word = ~0UL;
  return All;
}

using SignalHandler = void (*)(int, siginfo_t *, void *);

/// struct sigaction as the kernel takes it.
struct SignalAction {
  SignalHandler Handler;
  unsigned long Flags;
  void *Restorer;
  SignalSet Mask;
};

inline long swapSignalAction(int Signal, const SignalAction *New,
                             SignalAction *Old) {
  return sys(SYS_rt_sigaction, Signal, New, Old, sizeof(SignalSet));
}

/// Takes a blocked signal off the queue, if one is waiting.
inline bool takePendingSignal(int Signal, siginfo_t *Info = nullptr) {
  SignalSet Only = {};
  Only.add(Signal);
  KernelTime NoWait = {0, 0};
  return sys(SYS_rt_sigtimedwait, &Only, Info, &NoWait, sizeof Only) == Signal;
}

class SignalsBlocked {
public:
  SignalsBlocked() {
    SignalSet All = allSignals();
    sys(SYS_rt_sigprocmask, SIG_SETMASK, &All, &Saved, sizeof Saved);
  }
  ~SignalsBlocked() {
    sys(SYS_rt_sigprocmask, SIG_SETMASK, &Saved, 0, sizeof Saved);
  }
  SignalsBlocked(const SignalsBlocked &) = delete;

  /// The mask that comes back.
  SignalSet Saved;
};

} // namespace fpchain::base

#pragma GCC visibility pop

#endif
