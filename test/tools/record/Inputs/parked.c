/* Threads that stay where they are: asleep, in a handler under qsort, and busy. */
#include "work.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static pthread_barrier_t parked;

static inline __attribute__((always_inline)) void inlined(void) {
  pthread_barrier_wait(&parked);
  REQUIRE(pause());
}

NOINLINE void handler(int number) { inlined(), exit(number); }

NOINLINE int compare(const void *a, const void *b) {
  raise(SIGUSR1);
  return a != b;
}

NOINLINE void *sorter(void *unused) {
  int values[2] = {0};
  qsort(values, 2, sizeof *values, compare);
  return unused;
}

NOINLINE void *spinner(void *unused) {
  pthread_barrier_wait(&parked);
  for (;;)
    NO_TAIL_CALL();
  return unused;
}

int main(void) {
  pthread_t thread;
  signal(SIGUSR1, handler);
  pthread_barrier_init(&parked, NULL, 3);
  pthread_create(&thread, NULL, spinner, NULL);
  pthread_create(&thread, NULL, sorter, NULL);
  pthread_setname_np(thread, "a \"name\"\n\xff");
  pthread_barrier_wait(&parked);
  puts("ready");
  fflush(stdout);
  return getchar() + 1;
}
