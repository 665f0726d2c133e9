// Signal masks and actions as the kernel has them. libc hides its own signals.
#ifndef FPCHAIN_RUNTIME_BASE_SIGNALS_H
#define FPCHAIN_RUNTIME_BASE_SIGNALS_H

#include "base/System.h"

#include <signal.h>

#pragma GCC visibility push(hidden)

namespace fpchain::base {

/// A set of signals, aligned as the kernel's.
struct SignalSet {
  unsigned long Words[64 / (8 * sizeof(long))];
};

inline SignalSet allSignals() {
  SignalSet All;
  for (unsigned long &Word : All.Words)
    Word = ~0UL;
  return All;
}

/// struct sigaction as the kernel takes it.
struct SignalAction {
  void (*Handler)(int, siginfo_t *, void *);
  unsigned long Flags;
  void *Restorer;
  SignalSet Mask;
};

inline long swapSignalAction(int Signal, const SignalAction *New,
                             SignalAction *Old) {
  return sys(SYS_rt_sigaction, Signal, New, Old, sizeof(SignalSet));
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

private:
  SignalSet Saved;
};

} // namespace fpchain::base

#pragma GCC visibility pop

#endif
