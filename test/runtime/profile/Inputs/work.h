/* Work that is measured in CPU time, so that tests hold on a loaded machine. */
#ifndef FPCHAIN_TEST_WORK_H
#define FPCHAIN_TEST_WORK_H

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

#define REQUIRE(condition)                                                     \
  do {                                                                         \
    if (!(condition)) {                                                        \
      fprintf(stderr, "%s:%d: %s is false\n", __FILE__, __LINE__, #condition); \
      abort();                                                                 \
    }                                                                          \
  } while (0)

static inline double clock_ms(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static inline double cpu_ms(void) { return clock_ms(CLOCK_THREAD_CPUTIME_ID); }

/* Reads the CPU clock as seldom as it can. Each reading lets the scheduler
 * switch threads between its ticks, so that a busy machine's ticks may miss one.
 */
static inline int is_before(double cpu_end, double *next_look) {
  double now = clock_ms(CLOCK_MONOTONIC);
  if (now >= *next_look)
    *next_look = now + cpu_end - cpu_ms();
  return now < *next_look;
}

/* Repeats the statement that follows. */
#define FOR_CPU_MS(ms)                                                         \
  for (double end = cpu_ms() + (ms), look = 0; is_before(end, &look);)

/* Defines a function that computes for so many milliseconds. */
#define BUSY(name)                                                             \
  NOINLINE void name(double ms) {                                              \
    FOR_CPU_MS(ms)                                                             \
    for (unsigned i = 0; i < 100000; i++)                                      \
      __asm__ volatile("" : "+r"(i));                                          \
  }

#endif
