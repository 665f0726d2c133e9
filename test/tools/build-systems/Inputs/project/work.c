#include <time.h>

__attribute__((noinline)) unsigned inner(unsigned seed) {
  for (int i = 0; i < 1000000; ++i)
    seed = seed * 1664525 + (seed >> 7) + 1;
  return seed;
}

__attribute__((noinline)) unsigned outer(void) {
  static volatile unsigned seed;
  while (clock() < CLOCKS_PER_SEC / 8)
    seed = inner(seed);
  return seed;
}
