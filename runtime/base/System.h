// The kernel, without libc.
//
// A signal handler may interrupt libc anywhere. It must leave errno alone, be
// the first to bind no symbol, and enter none of a sanitizer's interceptors.
// The sampler's thread has no thread-local state at all. Both use only this
// folder.
#ifndef FPCHAIN_RUNTIME_BASE_SYSTEM_H
#define FPCHAIN_RUNTIME_BASE_SYSTEM_H

#include "base/Freestanding.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#pragma GCC visibility push(hidden)

/// In arch/*/SystemCall.S.
extern "C" long fpchain_system_call(long Number, long A, long B, long C, long D,
                                    long E);

namespace fpchain::base {

/// Makes a system call. Returns a negated errno value on failure.
template <class A = long, class B = long, class C = long, class D = long,
          class E = long>
long sys(long Number, A First = 0, B Second = 0, C Third = 0, D Fourth = 0,
         E Fifth = 0) {
  return fpchain_system_call(Number, (long)First, (long)Second, (long)Third,
                             (long)Fourth, (long)Fifth);
}

using Nanoseconds = uint64_t;
constexpr Nanoseconds Millisecond = 1000000, Second = 1000 * Millisecond;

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
[[noreturn]] inline void exitThread(int Status) {
  for (;;)
    sys(SYS_exit, Status);
}

inline bool threadExists(int Pid, int Tid) {
  return sys(SYS_tgkill, Pid, Tid, 0) != -ESRCH;
}

/// Maps a file from its start, or memory if Fd is -1. Returns null on failure.
inline char *map(size_t Bytes, int Protection, int Flags, int Fd = -1) {
#if defined(__i386__)
  // mmap2 would take the offset from the frame register.
  long Arguments[] = {0, long(Bytes), Protection, Flags, Fd, 0};
  unsigned long Result = sys(SYS_mmap, Arguments);
#elif defined(SYS_mmap2)
  unsigned long Result = sys(SYS_mmap2, 0, Bytes, Protection, Flags, Fd);
#else
  unsigned long Result = sys(SYS_mmap, 0, Bytes, Protection, Flags, Fd);
#endif
  return Result > -4096UL ? nullptr : reinterpret_cast<char *>(Result);
}

/// Zeroed memory that costs nothing until it is touched, or null. It takes none
/// of what a program that has called mlockall may lock.
inline char *mapMemory(size_t Bytes, int Sharing = MAP_PRIVATE) {
  char *Memory = map(Bytes, PROT_READ | PROT_WRITE,
                     Sharing | MAP_ANONYMOUS | MAP_NORESERVE);
  if (Memory) {
    sys(SYS_madvise, Memory, Bytes, MADV_NOHUGEPAGE);
    sys(SYS_munlock, Memory, Bytes);
  }
  return Memory;
}

inline bool isReadable(uintptr_t Address) {
  // The kernel reads the mask before it refuses the operation. mincore and
  // msync would take a guard page for readable.
  constexpr uintptr_t NoSuchOperation = -1, MaskBytes = 8;
  return sys(SYS_rt_sigprocmask, NoSuchOperation, Address & -MaskBytes, 0,
             MaskBytes) == -EINVAL;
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

} // namespace fpchain::base

#pragma GCC visibility pop

#endif
