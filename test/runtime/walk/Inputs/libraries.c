/* Compiled code that calls the C library and is called back, for the oracle. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))

static volatile double sink;

NOINLINE static int leaf(int a, int b) { return (a > b) - (a < b); }

NOINLINE static int compare(const void *a, const void *b) {
  int left = *(const int *)a, right = *(const int *)b;
  return left == right ? 0 : leaf(left, right) * 2;
}

NOINLINE static void sort(int count) {
  int *values = malloc(count * sizeof *values);
  if (!values)
    abort();
  for (int i = 0; i < count; i++)
    values[i] = i * 7919 % 13;
  qsort(values, count, sizeof *values, compare);
  sink = values[1];
  free(values);
}

NOINLINE static void format(int size) {
  char text[size];
  snprintf(text, size, "%d %s %.3f", size, "words", sink);
  sink = (double)strlen(text);
}

NOINLINE static void mathematics(void) {
  _Alignas(64) volatile double aligned[8] = {sink};
  sink = sin(aligned[0]) + pow(aligned[0], 1.5) + log(aligned[0] + 2);
}

NOINLINE static int tell_time(void) {
  struct timespec now;
  return clock_gettime(CLOCK_MONOTONIC, &now);
}

int main(int argc, char **argv) {
  (void)argv;
  sort(argc + 11);
  format(argc + 40);
  mathematics();
  return tell_time();
}
