// Every thread is sampled, however it begins and ends.
//
// RUN: %{fresh}
// RUN: fpchain-cc -O2 -fPIC -shared %S/Inputs/early-thread.c -o libearly.so
// RUN: %{profiled} %s -o program -L. -learly -Wl,-rpath,%t
// RUN: export FPCHAIN_OUTPUT=out.data
//
// DEFINE: %{kinds} = ./program kinds && %{expect} out.data \
// DEFINE:   'near(ms("in_library_thread"), 80)' 'near(ms("spin named", thread="worker one"), 80)' \
// DEFINE:   'near(ms("spin standard"), 160)' 'near(ms("spin raw"), 160)'
// RUN: %{kinds}
// RUN: (export FPCHAIN_CLOCK=timer; %{kinds})
//
// Threads for which there is no file descriptor get timers.
// RUN: (ulimit -n 20 && ./program many) && %{expect} out.data 'near(ms("spin numbered"), 590)'
//
// libc cancels threads with the signal that the sampler uses.
// RUN: ./program cancel && %{expect} out.data 'ms("spin cancel") > 100'
//
// The process ends with its last thread, and with that thread's status.
// RUN: timeout 60 ./program pthread_exit && %{expect} out.data 'near(ms("spin named"), 80)'
// RUN: timeout 60 ./program exit || test $? = 7
// RUN: %{expect} out.data 'near(ms("spin main"), 40)'
#include "work.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

void join_library_thread(void);

BUSY(spin)

NOINLINE void *named(void *unused) {
  prctl(PR_SET_NAME, "worker one");
  spin(80);
  return unused;
}

// The sampler has to find these two, which takes it up to 300 ms.
NOINLINE int standard(void *unused) {
  spin(160);
  return unused != 0;
}

static atomic_int raw_done;

NOINLINE int raw(void *unused) {
  spin(160);
  raw_done = 1;
  return unused != 0;
}

static void kinds(void) {
  usleep(50000);
  pthread_t posix;
  pthread_create(&posix, 0, named, 0);
  thrd_t c11;
  thrd_create(&c11, standard, 0);
  static _Alignas(16) char stack[1 << 16];
  REQUIRE(
      clone(raw, stack + sizeof stack,
            CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD,
            0) > 0);
  pthread_join(posix, 0);
  thrd_join(c11, 0);
  while (!raw_done)
    usleep(1000);
}

static pthread_barrier_t all_there;

static void *numbered(void *index) {
  char name[16];
  snprintf(name, sizeof name, "w%ld", (long)index);
  prctl(PR_SET_NAME, name);
  pthread_barrier_wait(&all_there);
  usleep(50000);
  spin(20 + (double)(long)index);
  return 0;
}

static void many(void) {
  pthread_t threads[20];
  pthread_barrier_init(&all_there, 0, 20);
  for (long i = 0; i < 20; i++)
    pthread_create(&threads[i], 0, numbered, (void *)i);
  for (int i = 0; i < 20; i++)
    pthread_join(threads[i], 0);
}

NOINLINE void *brief(void *unused) {
  spin(3);
  return unused;
}

static void count_cleanup(void *count) { ++*(int *)count; }

static void *victim(void *count) {
  pthread_cleanup_push(count_cleanup, count);
  for (;;) {
    spin(2);
    usleep(100000);
  }
  pthread_cleanup_pop(0);
}

NOINLINE void cancel(void) {
  int cleanups = 0;
  for (int i = 0; i < 10; i++) {
    pthread_t thread;
    void *result;
    pthread_create(&thread, 0, victim, &cleanups);
    usleep(15000);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    REQUIRE(result == PTHREAD_CANCELED);
  }
  REQUIRE(cleanups == 10);
  spin(150);
  NO_TAIL_CALL();
}

int main(int argc, char **argv) {
  REQUIRE(argc == 2);
  pthread_t thread;
  if (strcmp(argv[1], "kinds") == 0)
    kinds();
  join_library_thread();
  if (strcmp(argv[1], "many") == 0)
    many();
  for (int i = 0; strcmp(argv[1], "brief") == 0 && i < 100; i++) {
    pthread_create(&thread, 0, brief, 0);
    pthread_join(thread, 0);
  }
  if (strcmp(argv[1], "cancel") == 0)
    cancel();
  if (strcmp(argv[1], "pthread_exit") == 0) {
    pthread_create(&thread, 0, named, 0);
    pthread_exit(0);
  }
  if (strcmp(argv[1], "exit") == 0) {
    spin(40);
    syscall(SYS_exit, 7);
  }
}
