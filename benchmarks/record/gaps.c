/* usage: gaps STACK-KIB MILLISECONDS...
 * Reads the clock without pause, below a stack of that size. For each span of
 * CPU time it prints the median length of an interruption, in nanoseconds. When
 * samples far outnumber the kernel's ticks, that is what a sample costs, and
 * other programs' load hardly moves it. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { FRAME_BYTES = 256, LEAST_GAP_NS = 1500, MAX_GAPS = 1 << 16 };

static int64_t gaps[MAX_GAPS];

static int64_t read_ns(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static int compare(const void *a, const void *b) {
  int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
  return (x > y) - (x < y);
}

static int64_t median_gap(int64_t span) {
  size_t count = 0;
  int64_t end = read_ns(CLOCK_THREAD_CPUTIME_ID) + span;
  while (read_ns(CLOCK_THREAD_CPUTIME_ID) < end) {
    int64_t last = read_ns(CLOCK_MONOTONIC);
    for (int i = 0; i < 100000; i++) {
      int64_t now = read_ns(CLOCK_MONOTONIC);
      if (now - last >= LEAST_GAP_NS && count < MAX_GAPS)
        gaps[count++] = now - last;
      last = now;
    }
  }
  qsort(gaps, count, sizeof *gaps, compare);
  return count ? gaps[count / 2] : 0;
}

// NOLINTNEXTLINE(misc-no-recursion)
__attribute__((noinline)) static void descend(long frames, char **spans) {
  char frame[FRAME_BYTES - 16];
  if (frames > 1)
    descend(frames - 1, spans);
  else
    for (; *spans; spans++)
      printf("%lld ",
             (long long)median_gap(strtoll(*spans, NULL, 10) * 1000000));
  __asm__ volatile("" ::"r"(frame) : "memory");
}

/* It waits for a line before and after, so that the recorder can be measured.
 */
int main(int argc, char **argv) {
  if (argc < 3)
    return 2;
  puts("ready");
  fflush(stdout);
  getchar();
  descend(strtol(argv[1], NULL, 10) * 1024 / FRAME_BYTES, argv + 2);
  puts("");
  fflush(stdout);
  getchar();
}
