// A local whose address has escaped stays allocated while a loop runs, even one
// that touches no memory: a signal handler or another thread may use it.
// DEFINE: %{cc} = fpchain-cc -O2 -mllvm -verify-machineinstrs %s
// RUN: %{cc} %{x64} -S -o - | FileCheck %s
// RUN: %{cc} %{x64} -o %t && %t && %t search
// RUN: %{cc} %{x64} --frames=calls -o %t && %t && %t search

#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#define OPAQUE __attribute__((noinline, weak))
static volatile long *volatile shared;

OPAQUE void share(volatile long *state) { *state = 42, shared = state; }

// CHECK-LABEL: idle:
// CHECK:       subq ${{[0-9]+}}, %rsp
// CHECK-NOT:   %rsp
// CHECK:       .cfi_endproc
OPAQUE void idle(long publish) {
  volatile long state[2048];
  if (__builtin_expect(publish, 0))
    share(state);
  for (;;)
    ;
}

OPAQUE unsigned long search(long publish, unsigned long x) {
  volatile long state[2048];
  // With this second use, stock LLVM keeps the frame throughout.
  if (publish == 7)
    share(state + 1), share(state + publish);
  if (publish == 9)
    return 0;
  if (__builtin_expect(publish, 0))
    share(state);
  unsigned long steps = 0;
  for (; x != 1; steps++)
    x = x * x + 2;
  return steps;
}

static void on_tick(int number) {
  volatile char scratch[32768];
  for (unsigned i = 0; i < sizeof scratch; i++)
    scratch[i] = 0;
  // The first tick may find the loop not yet begun.
  static int ticks;
  if (shared && ++ticks == 2)
    _exit(*shared != 42);
}

int main(int argc, char **argv) {
  signal(SIGVTALRM, on_tick);
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, 10000}, {0, 10000}}, 0);
  if (argc == 1)
    idle(1);
  search(1, 2);
  return 2;
}
