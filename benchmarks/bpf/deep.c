/* Spins for a second of CPU time, under a thousand frames of 16 functions. */
#include <time.h>

typedef void Step(unsigned depth);
extern Step *const steps[16];

static void spin(void) {
  for (clock_t end = clock() + CLOCKS_PER_SEC; clock() < end;)
    for (unsigned i = 0; i < 1000000; i++)
      __asm__ volatile("" : "+r"(i));
}

/* The frames take 32 to 160 bytes. */
#define STEP(n)                                                                \
  static void step##n(unsigned depth) {                                        \
    char locals[8 * (n) + 16];                                                 \
    depth ? steps[depth % 16](depth - 1) : spin();                             \
    __asm__ volatile("" ::"r"(locals) : "memory");                             \
  }
#define NAME(n) step##n,
/* clang-format off */
#define EACH(X)                                                                \
  X(0) X(1) X(2)  X(3)  X(4)  X(5)  X(6)  X(7)                                 \
  X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
/* clang-format on */

EACH(STEP)
Step *const steps[16] = {EACH(NAME)};

int main(void) { step0(1000); }
