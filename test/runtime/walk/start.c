// A walk is complete at the start of the program and of each thread, and passes
// through the C library's callbacks on the way.
// RUN: %{each-target}
// RUN: %{each-target} -static
// RUN: fpchain-cc %{walk} -static-pie %s -o %t && %t
//
// A library's constructor runs under the loader's start-up code.
// RUN: fpchain-cc %{walk} -shared -fPIC -Dmain=unused %s -o %t.so
// RUN: env LD_PRELOAD=%t.so %t.x64
// RUN: env LD_PRELOAD=%t.so /bin/true
//
// musl has no unwind tables at all.
// RUN: fpchain-cc %{walk} -nostdlibinc -isystem /usr/include/x86_64-linux-musl -c %s -o %t.o
// RUN: musl-gcc %t.o %{build}/lib/libfpchain.a -o %t && %t
// RUN: musl-gcc -static %t.o %{build}/lib/libfpchain.a -o %t && %t
#include "recorded.h"

#include <pthread.h>
#include <threads.h>

NOINLINE static void check(void) {
  FRAME();
  struct trace t;
  EXPECT_WHOLE(t, NULL);
}

NOINLINE static int compare(const void *a, const void *b) {
  CALLBACK();
  check();
  return *(const int *)a - *(const int *)b;
}

NOINLINE static void once(void) {
  CALLBACK();
  check();
}

NOINLINE static void work(void) {
  FRAME();
  check();
  int values[] = {4, 2, 5, 3, 1};
  qsort(values, 5, sizeof *values, compare);
  pthread_once_t control = PTHREAD_ONCE_INIT;
  pthread_once(&control, once);
}

static void *posix_thread(void *argument) {
  CALLBACK();
  work();
  return argument;
}

static int c11_thread(void *argument) {
  CALLBACK();
  work();
  return argument != NULL;
}

static void run_thread(const pthread_attr_t *attributes) {
  pthread_t thread;
  REQUIRE(!pthread_create(&thread, attributes, posix_thread, NULL));
  REQUIRE(!pthread_join(thread, NULL));
}

// The process's first walk is on a thread that starts before main.
__attribute__((constructor)) static void before_main(void) {
  CALLBACK();
  run_thread(NULL);
  work();
}

int main(void) {
  CALLBACK();
  work();
  run_thread(NULL);

  static _Alignas(4096) char stack[1 << 18];
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack, sizeof stack);
  run_thread(&attributes);

  thrd_t thread;
  REQUIRE(thrd_create(&thread, c11_thread, NULL) == thrd_success);
  REQUIRE(thrd_join(thread, NULL) == thrd_success);
  return 0;
}
