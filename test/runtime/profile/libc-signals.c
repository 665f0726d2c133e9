// The sampler borrows a signal of libc's. Timers with threads, cancellation and
// setuid, which use such signals, work as they did in glibc and in musl.
//
// RUN: %{fresh}
// RUN: export FPCHAIN_OUTPUT=out.data
// DEFINE: %{check} = timeout 100 ./program && fpchain report out.data --format=folded --no-inlines | FileCheck %s
// CHECK-DAG: after_timer;spin
// CHECK-DAG: after_cancel;spin
// CHECK-DAG: after_setuid;spin
// RUN: %{profiled} %s -o program && %{check}
// RUN: fpchain-cc -O2 -I%S/Inputs -nostdlibinc -isystem /usr/include/x86_64-linux-musl -c %s -o musl.o
// DEFINE: %{musl} = musl-gcc %{build}/lib/fpchain-profile.o musl.o %{build}/lib/libfpchain.a -o program
// RUN: %{musl} && %{check}
// RUN: %{musl} -static && %{check}
// RUN: export FPCHAIN_CLOCK=timer && %{check}
#include "work.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

BUSY(spin)

#define STEP(name)                                                             \
  NOINLINE void name(void) {                                                   \
    spin(60);                                                                  \
    NO_TAIL_CALL();                                                            \
  }
STEP(after_timer)
STEP(after_cancel)
STEP(after_setuid)

static atomic_int expiries;

static void on_expiry(union sigval value) {
  spin(20);
  expiries += value.sival_int;
}

static void *sleeper(void *unused) {
  for (;;)
    pause();
  return unused;
}

int main(void) {
  spin(10);
  timer_t timer;
  struct sigevent event = {.sigev_notify = SIGEV_THREAD,
                           .sigev_value.sival_int = 1,
                           .sigev_notify_function = on_expiry};
  REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
  after_timer();
  // By now the sampler has found the timer's thread.
  usleep(400000);
  struct itimerspec once = {.it_value.tv_nsec = 1000};
  REQUIRE(timer_settime(timer, 0, &once, 0) == 0);
  while (!expiries)
    usleep(1000);

  pthread_t thread;
  void *result;
  REQUIRE(pthread_create(&thread, 0, sleeper, 0) == 0);
  REQUIRE(setuid(getuid()) == 0);
  after_setuid();
  REQUIRE(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
  REQUIRE(result == PTHREAD_CANCELED);
  usleep(400000);
  after_cancel();
  REQUIRE(expiries == 1);
}
