/* Waits in several ways until its input ends, and prints for how long. */
#include "work.h"

#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/epoll.h>
#include <unistd.h>

static int epoll, never[2];

NOINLINE void nap(int ms) { REQUIRE(!usleep(ms * 1000)); }

NOINLINE void watch(int ms) {
  struct epoll_event event;
  REQUIRE(!epoll_wait(epoll, &event, 1, ms));
}

#define CALLER(name, wait, ms)                                                 \
  static double name##_ms;                                                     \
  NOINLINE void name(void) {                                                   \
    double start = clock_ms(CLOCK_MONOTONIC);                                  \
    wait(ms);                                                                  \
    name##_ms += clock_ms(CLOCK_MONOTONIC) - start;                            \
  }
CALLER(short_nap, nap, 10)
CALLER(long_nap, nap, 30)
CALLER(watcher, watch, 20)
CALLER(endless_nap, nap, 100000)
BUSY(compute)

static sigjmp_buf escape;
static void on_alarm(int number) { siglongjmp(escape, number); }

/* This call never returns, and the next nap has its sp and its pc. */
#define ABANDON_NAP()                                                          \
  if (!sigsetjmp(escape, 1))                                                   \
  ualarm(10000, 0), endless_nap()

NOINLINE void *forever(void *unused) {
  char byte;
  REQUIRE(read(never[0], &byte, 1) == 1);
  return unused;
}

int main(void) {
  pthread_t thread;
  epoll = epoll_create1(0);
  REQUIRE(!pipe(never) && !pthread_create(&thread, NULL, forever, NULL));
  signal(SIGALRM, on_alarm);
  puts("ready");
  fflush(stdout);
  getchar();
  for (volatile int i = 0; i < 15; i++) {
    ABANDON_NAP();
    short_nap(), long_nap(), watcher(), compute(5);
  }
  printf("%f %f %f\n", short_nap_ms, long_nap_ms, watcher_ms);
  fflush(stdout);
  getchar();
}
