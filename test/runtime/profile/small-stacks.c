// A sample takes no room on a stack that the program has sized for itself.
//
// RUN: %{fresh}
// RUN: export FPCHAIN_OUTPUT=out.data FPCHAIN_HZ=4000
// DEFINE: %{check} = ./program && %{expect} out.data \
// DEFINE:   'all(near(ms("spin " + f), 40) for f in ["fills_stack", "on_fiber", "with_tiny"])' \
// DEFINE:   'near(ms("spin on_signal ... handles_on"), 40)'
// RUN: %{profiled} %s -o program -Wl,-z,now && %{check}
// RUN: %{profiled} %s -o program -static && %{check}
#include "work.h"

#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

BUSY(spin)

// A stack whose end is a page that faults.
static char *guarded(size_t bytes) {
  char *memory = mmap(0, bytes + 65536, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(memory, 65536, PROT_NONE);
  return memory + 65536;
}

// Leaves 600 bytes, less than any signal frame, and then computes.
#define SPIN_NEAR(limit)                                                       \
  volatile char filler[(char *)__builtin_frame_address(0) - (limit) - 600];    \
  filler[0] = 0;                                                               \
  spin(40);                                                                    \
  (void)filler[0]

static void expect_no_signal_stack(void) {
  stack_t current;
  REQUIRE(sigaltstack(0, &current) == 0 && current.ss_flags == SS_DISABLE);
}

NOINLINE void *fills_stack(void *limit) {
  expect_no_signal_stack();
  SPIN_NEAR((char *)limit);
  return 0;
}

static char *fiber_stack;

NOINLINE void on_fiber(void) { SPIN_NEAR(fiber_stack); }

static stack_t alternate;

NOINLINE void on_signal(int number) {
  char *here = __builtin_frame_address(0), *limit = alternate.ss_sp;
  REQUIRE(number == SIGUSR1 && here > limit &&
          here < limit + alternate.ss_size);
  if (alternate.ss_size > 32768) {
    spin(40);
    NO_TAIL_CALL();
  } else {
    SPIN_NEAR(limit);
  }
}

NOINLINE void handles_on(size_t bytes) {
  alternate = (stack_t){.ss_sp = guarded(bytes), .ss_size = bytes};
  REQUIRE(sigaltstack(&alternate, 0) == 0);
  raise(SIGUSR1);
  NO_TAIL_CALL();
}

// No signal could be delivered on this one.
NOINLINE void with_tiny(void) {
  stack_t tiny = {.ss_sp = guarded(2048), .ss_size = 2048}, current;
  // The kernel refuses it if the program may use very large registers.
  int refused = sigaltstack(&tiny, 0);
  spin(40);
  REQUIRE(sigaltstack(0, &current) == 0);
  REQUIRE(refused || (current.ss_sp == tiny.ss_sp && current.ss_size == 2048));
}

int main(void) {
  size_t least = PTHREAD_STACK_MIN;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  char *stack = guarded(least);
  pthread_attr_setstack(&attributes, stack, least);
  pthread_t thread;
  REQUIRE(pthread_create(&thread, &attributes, fills_stack, stack) == 0);
  pthread_join(thread, 0);

  ucontext_t back, fiber;
  getcontext(&fiber);
  fiber_stack = guarded(4096);
  fiber.uc_stack = (stack_t){.ss_sp = fiber_stack, .ss_size = 4096};
  fiber.uc_link = &back;
  makecontext(&fiber, on_fiber, 0);
  swapcontext(&back, &fiber);
  expect_no_signal_stack();

  struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK};
  sigaction(SIGUSR1, &action, 0);
  handles_on(1 << 16);
  handles_on(16384);
  sigaction(SIGUSR1, &action, 0);
  handles_on(16384);
  sigaction(SIGUSR1, 0, &action);
  REQUIRE(memcmp(&action.sa_mask, &(long){0}, sizeof(long)) == 0);

  with_tiny();
  REQUIRE(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, 0) == 0);
  expect_no_signal_stack();
}
