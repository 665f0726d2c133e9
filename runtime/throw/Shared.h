// A cache entry that threads and signal handlers share, and none waits for.
//
// It is a sequence lock whose reader does not retry and whose writer does not
// queue: either just misses. A writer that never finishes, as after a fork,
// costs one entry.
#ifndef FPCHAIN_THROW_SHARED_H
#define FPCHAIN_THROW_SHARED_H

#include <stdint.h>

#pragma GCC visibility push(hidden)

namespace fpchain::throwing {

/// T begins with a uint32_t Version, which belongs to this class.
template <class T> class alignas(sizeof(T)) Shared {
public:
  [[gnu::always_inline]] bool read(T &Value) const {
    uint64_t Copy[Count];
    Copy[0] = __atomic_load_n(Words, __ATOMIC_ACQUIRE);
#pragma unroll
    for (unsigned I = 1; I < Count; ++I)
      Copy[I] = __atomic_load_n(Words + I, __ATOMIC_RELAXED);
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    __builtin_memcpy(&Value, Copy, sizeof Value);
    return !(Copy[0] & Writing) &&
           Copy[0] == __atomic_load_n(Words, __ATOMIC_RELAXED);
  }

  void write(T Value) {
    uint64_t First = __atomic_fetch_or(Words, Writing, __ATOMIC_ACQUIRE);
    if (First & Writing)
      return;
    __atomic_thread_fence(__ATOMIC_RELEASE);
    Value.Version = static_cast<uint32_t>(First) + 2;
    uint64_t Copy[Count];
    __builtin_memcpy(Copy, &Value, sizeof Value);
    for (unsigned I = 1; I < Count; ++I)
      __atomic_store_n(Words + I, Copy[I], __ATOMIC_RELAXED);
    __atomic_store_n(Words, Copy[0], __ATOMIC_RELEASE);
  }

private:
  static constexpr unsigned Count = sizeof(T) / sizeof(uint64_t);
  static constexpr uint64_t Writing = 1;

  uint64_t Words[Count];
};

} // namespace fpchain::throwing

#pragma GCC visibility pop

#endif
