// Waiting on an atomic word, and a lock made of one.
#ifndef FPCHAIN_RUNTIME_BASE_ATOMIC_H
#define FPCHAIN_RUNTIME_BASE_ATOMIC_H

#include "base/Signals.h"

#include <atomic>
#include <linux/futex.h>

#pragma GCC visibility push(hidden)

namespace fpchain::base {

inline void waitWhileEqual(std::atomic<uint32_t> &Word, uint32_t Value,
                           Nanoseconds Limit) {
  KernelTime Timeout = KernelTime::from(Limit);
  sys(SYS_futex, &Word, FUTEX_WAIT_PRIVATE, Value, &Timeout);
}

inline void wakeAll(std::atomic<uint32_t> &Word) {
  sys(SYS_futex, &Word, FUTEX_WAKE_PRIVATE, INT32_MAX);
}

inline void sleepFor(Nanoseconds Time) {
  std::atomic<uint32_t> Nobody{0};
  waitWhileEqual(Nobody, 0, Time);
}

/// Holds a lock with signals blocked, because a handler may call exit or fork.
class Locked {
public:
  using Lock = std::atomic<uint32_t>;

  explicit Locked(Lock &Word) : Word(Word) {
    uint32_t Expected = Free;
    if (!Word.compare_exchange_strong(Expected, Held))
      while (Word.exchange(Contended) != Free)
        waitWhileEqual(Word, Contended, Second);
  }
  ~Locked() {
    if (Word.exchange(Free) == Contended)
      wakeAll(Word);
  }

private:
  enum : uint32_t { Free, Held, Contended };
  SignalsBlocked Blocked;
  Lock &Word;
};

} // namespace fpchain::base

#pragma GCC visibility pop

#endif
