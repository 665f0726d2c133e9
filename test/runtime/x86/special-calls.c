// Conventions that save more or less than C, also under instrumentation.
//
// DEFINE: %{cc} = fpchain-cc %{oracle-x64} -O2 -Wl,-z,now %s -o %t
// RUN: %{cc} -mavx && %{oracle} plain=linked tables=exact -- %t

// RUN: %{cc} -fxray-instrument -fxray-instruction-threshold=1  && %t
// RUN: %{cc} -fsanitize=address,undefined --frames=calls && env ASAN_OPTIONS=detect_leaks=0 %t

#include "chain.h"

static long result;

NOINLINE long digits(long a, long b, long c, long d, long e, long f,
                     const long *high, const long *middle, const long *low) {
  chain_expect("digits saves_all");
  return *high * 100 + *middle * 10 + *low;
}

NOINLINE __attribute__((preserve_all)) void saves_all(long x) {
  long high = x, middle = x + 1, low = x + 2;
  result = digits(x, x, x, x, x, x, &high, &middle, &low);
}

typedef __attribute__((preserve_none)) long
Step(long, long, long, long, long, long, long, long, long, long, long);
static Step *volatile next;

NOINLINE __attribute__((preserve_none)) long
saves_none(long left, long a, long b, long c, long d, long e, long f, long g,
           long h, long i, long j) {
  if (left) __attribute__
    ((musttail)) return next(left - 1, b, c, d, e, f, g, h, i, j, a);
  chain_expect("saves_none");
  return a * 10 + j;
}

int main(void) {
  next = saves_none;
  saves_all(next != 0);
  chain_expect_value("preserve_all", result, 123);
  chain_expect_value("preserve_none", next(3, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9),
                     32);
}
