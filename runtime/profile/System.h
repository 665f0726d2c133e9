// The kernel, without libc.
//
// The writer is a thread that libc does not know, so it has no errno and no
// other thread-local state. The signal handler may interrupt libc anywhere, and
// must not enter a sanitizer's interceptors. Both use only what is here.
#ifndef FPCHAIN_RUNTIME_PROFILE_SYSTEM_H
#define FPCHAIN_RUNTIME_PROFILE_SYSTEM_H

#include <atomic>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#pragma GCC visibility push(hidden)

// Defined in arch/.
extern "C" {
/// Returns a negated errno value on failure.
long fpchain_system_call(long Number, long A, long B, long C, long D, long E);
long fpchain_clone(long Flags, void *StackTop, void (*NeverReturns)());
void fpchain_call_on_stack(void *Argument, void (*Function)(void *), void *Top);
/// The trampoline for a signal handler, or null if the kernel supplies it.
void *fpchain_signal_return();
/// The version of Linux, as 100 * major + minor, from which a CPU-time timer
/// holds its signal back until the thread leaves the kernel.
extern const int fpchain_quiet_timers_since;
}

namespace fpchain::profile {

template <class A = long, class B = long, class C = long, class D = long,
          class E = long>
long sys(long Number, A First = 0, B Second = 0, C Third = 0, D Fourth = 0,
         E Fifth = 0) {
  return fpchain_system_call(Number, (long)First, (long)Second, (long)Third,
                             (long)Fourth, (long)Fifth);
}

using Nanoseconds = uint64_t;
constexpr Nanoseconds Millisecond = 1000000, Second = 1000 * Millisecond;

/// On 32-bit targets the operator would call libgcc, which breaks the chain.
inline uint64_t divide(uint64_t Dividend, uint64_t Divisor) {
  if constexpr (sizeof(long) == 8)
    return Dividend / Divisor;
  uint64_t Quotient = 0, Bit = 1;
  for (; Divisor <= Dividend / 2; Bit *= 2)
    Divisor *= 2;
  for (; Bit; Bit /= 2, Divisor /= 2)
    if (Dividend >= Divisor) {
      Dividend -= Divisor;
      Quotient += Bit;
    }
  return Quotient;
}

/// struct timespec as the original system calls take it.
struct KernelTime {
  long Seconds, Fraction;

  static KernelTime from(Nanoseconds Time) {
    uint64_t Whole = divide(Time, Second);
    return {long(Whole), long(Time - Whole * Second)};
  }
  Nanoseconds nanoseconds() const { return Seconds * Second + Fraction; }
};

/// Returns 0 if there is no such clock.
inline Nanoseconds readClock(int Clock) {
  KernelTime Time;
  return sys(SYS_clock_gettime, Clock, &Time) ? 0 : Time.nanoseconds();
}

/// The first two advance by whole ticks of the scheduler.
enum class CpuTime { TickedTotal = 0, TickedUser = 1, Exact = 2 };

/// The id of a thread's CPU-time clock, as the kernel encodes it.
inline int threadClock(int Tid, CpuTime Kind = CpuTime::Exact) {
  return int(~unsigned(Tid) << 3 | 4 | unsigned(Kind));
}

inline int processId() { return sys(SYS_getpid); }
inline int threadId() { return sys(SYS_gettid); }
inline bool threadExists(int Pid, int Tid) {
  return sys(SYS_tgkill, Pid, Tid, 0) != -ESRCH;
}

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

/// Zeroed memory that costs nothing until it is touched, or null.
inline char *mapMemory(size_t Bytes) {
#ifdef SYS_mmap2
  constexpr long Number = SYS_mmap2;
#else
  constexpr long Number = SYS_mmap;
#endif
  unsigned long Result = sys(Number, 0, Bytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
  if (Result > -4096UL)
    return nullptr;
  sys(SYS_madvise, Result, Bytes, MADV_NOHUGEPAGE);
  return reinterpret_cast<char *>(Result);
}

inline int openFile(const char *Path, int Flags = O_RDONLY) {
  return sys(SYS_openat, AT_FDCWD, Path, Flags | O_CLOEXEC | O_LARGEFILE, 0600);
}

inline long seekFile(int Fd, uint64_t Offset) {
#ifdef SYS__llseek
  uint64_t Result;
  return sys(SYS__llseek, Fd, Offset >> 32, Offset, &Result, SEEK_SET);
#else
  return sys(SYS_lseek, Fd, Offset, SEEK_SET);
#endif
}

inline bool readAt(int Fd, uint64_t Offset, void *To, size_t Bytes) {
  return seekFile(Fd, Offset) >= 0 &&
         sys(SYS_read, Fd, To, Bytes) == long(Bytes);
}

inline void copyBytes(void *To, const void *From, size_t Bytes) {
  for (size_t I = 0; I != Bytes; ++I)
    static_cast<char *>(To)[I] = static_cast<const char *>(From)[I];
}

inline bool sameBytes(const void *A, const void *B, size_t Bytes) {
  for (size_t I = 0; I != Bytes; ++I)
    if (static_cast<const char *>(A)[I] != static_cast<const char *>(B)[I])
      return false;
  return true;
}

inline uint64_t mix(uint64_t Hash, uint64_t Word) {
  Hash = (Hash ^ Word) * 0x9e3779b97f4a7c15;
  return Hash ^ Hash >> 32;
}

inline uint64_t mixText(uint64_t Hash, const char *Text) {
  while (*Text)
    Hash = mix(Hash, uint8_t(*Text++));
  return Hash;
}

/// The sampler's signal is the first of those that libc keeps for itself. A
/// program cannot handle, block or wait for it through libc, and every language
/// runtime already lets it through. glibc uses it to cancel threads, and
/// ignores one that it did not send.
constexpr int SampleSignal = 32;

/// A set of signals, aligned as the kernel's.
struct SignalSet {
  unsigned long Words[64 / (8 * sizeof(long))];
};
constexpr unsigned long SampleSignalBit = 1UL << (SampleSignal - 1);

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

} // namespace fpchain::profile

#pragma GCC visibility pop

#endif
