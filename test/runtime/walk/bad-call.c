// After a call through a bad pointer, the walk goes on with the caller.
// RUN: %{each-target}
// RUN: fpchain-cc %{walk} --frames=reserve %s -o %t && %t
#include "recorded.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

static sigjmp_buf back;
static void (*volatile target)(void);

static void on_fault(int number, siginfo_t *info, void *context) {
  (void)number, (void)info;
  struct trace t;
  EXPECT_WHOLE(t, context);
  REQUIRE(t.pcs[0] == (void *)target);
  REQUIRE((uintptr_t)t.pcs[2] == innermost->pc);
  // From the handler, it crosses the signal frame first.
  EXPECT_WHOLE(t, NULL);
  REQUIRE(t.pcs[2] == (void *)target);
  REQUIRE((uintptr_t)t.pcs[4] == innermost->pc);
  siglongjmp(back, 1);
}

NOINLINE static void call(void) {
  FRAME();
  target();
  REQUIRE(!"the call faults");
}

NOINLINE static void expect(void *pointer) {
  innermost = NULL;
  target = (void (*)(void))pointer;
  if (!sigsetjmp(back, 1))
    call();
}

int main(void) {
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
  sigaction(SIGSEGV, &action, NULL);
  static long zeros[16], data[16] = {1};
  expect(NULL);
  expect((void *)0x100);
  expect(mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  expect(zeros);
  expect(data);
  expect(stdout);
  // Only the fault's address tells these from generated code, and qemu-arm
  // leaves that out.
#ifndef __arm__
  long local[16] = {0};
  expect(local);
  expect(calloc(16, sizeof(long)));
#endif
  return 0;
}
