// A fixed amount of computing, in short functions at the bottom of a stack.
#ifndef FPCHAIN_BENCHMARKS_SAMPLER_WORKLOAD_H
#define FPCHAIN_BENCHMARKS_SAMPLER_WORKLOAD_H

#include <cstdint>
#include <cstdlib>

namespace workload {

[[gnu::noinline]] inline uint64_t scramble(uint64_t State) {
  for (int I = 0; I != 8; ++I)
    State = (State ^ State >> 29) * 0xbf58476d1ce4e5b9;
  return State;
}

/// A unit is about a microsecond. Each of the frames is another function.
template <int Depth> [[gnu::noinline]] void compute(long Units) {
  if constexpr (Depth == 0) {
    uint64_t State = 1;
    for (long I = 0; I != 64 * Units; ++I)
      State = scramble(State);
    asm volatile("" : : "r"(State));
  } else {
    compute<Depth - 1>(Units);
  }
  asm volatile("" ::: "memory");
}

/// Computes 32 frames down, in a callback from libc, so that a walker has to
/// leave the chain for the unwind tables and come back.
inline void run(long Units) {
  long Pair[] = {Units, Units};
  qsort(Pair, 2, sizeof *Pair, [](const void *Amount, const void *) {
    compute<31>(*static_cast<const long *>(Amount));
    return 0;
  });
}

} // namespace workload

#endif
