// Walks cross signal frames: nested, with and without SA_SIGINFO, and on an
// alternate stack that lies above or below the interrupted one.
// RUN: %{each-target}
// RUN: %{each-target} -static
// RUN: fpchain-cc %{thumb} %{walk} --arm-record=r7 %s -o %t && %{run-thumb} %t
// RUN: fpchain-cc %{walk} --frames=calls %s -o %t && %t
// RUN: fpchain-cc %{walk} -nostdlibinc -isystem /usr/include/x86_64-linux-musl -c %s -o %t.o
// RUN: musl-gcc %t.o %{build}/lib/libfpchain.a -o %t && %t
#include "recorded.h"

#include <setjmp.h>
#include <signal.h>

enum { ALTERNATE_BYTES = 1 << 16 };
static sigjmp_buf recovery;
static volatile size_t nesting;

NOINLINE static void check(void) {
  FRAME();
  struct trace t;
  EXPECT_WHOLE(t, NULL);
  // Each signal adds its trampoline and the interrupted pc.
  REQUIRE(count_kind(&t, FPCHAIN_ENTRY_EXACT_PC) == 2 * nesting);
}

static void check_context(void *context) {
  struct shadow *handler = innermost;
  innermost = handler->outer;
  struct trace t;
  EXPECT_WHOLE(t, context);
  REQUIRE(t.kinds[0] == FPCHAIN_ENTRY_EXACT_PC);
  REQUIRE(count_kind(&t, FPCHAIN_ENTRY_EXACT_PC) == 2 * nesting - 1);
  innermost = handler;
}

NOINLINE static void interrupt(int number) {
  FRAME();
  nesting++;
  raise(number);
  nesting--;
}

static void plain_handler(int number) {
  (void)number;
  CALLBACK();
  check();
}

static void context_handler(int number, siginfo_t *info, void *context) {
  (void)info;
  CALLBACK();
  check();
  check_context(context);
  if (number == SIGSEGV)
    siglongjmp(recovery, 1);
  interrupt(nesting < 3 ? SIGUSR1 : SIGUSR2);
}

// Under --frames=calls it has no record.
NOINLINE static int faulting_leaf(const volatile int *pointer) {
  FRAME();
  return *pointer;
}

NOINLINE static void run(int flags) {
  FRAME();
  struct sigaction action = {0};
  action.sa_handler = plain_handler;
  action.sa_flags = flags;
  sigaction(SIGUSR2, &action, NULL);
  action.sa_sigaction = context_handler;
  action.sa_flags = flags | SA_SIGINFO | SA_NODEFER;
  sigaction(SIGUSR1, &action, NULL);
  sigaction(SIGSEGV, &action, NULL);
  interrupt(SIGUSR1);

  static const int *volatile nowhere;
  nesting = 1;
  if (!sigsetjmp(recovery, 1)) {
    faulting_leaf(nowhere);
    REQUIRE(!"the leaf faults");
  }
  innermost = &own;
  nesting = 0;
}

int main(void) {
  CALLBACK();
  run(0);
  static char below[ALTERNATE_BYTES];
  char above[ALTERNATE_BYTES];
  for (int i = 0; i < 2; i++) {
    stack_t alternate = {.ss_sp = i ? above : below, .ss_size = sizeof below};
    REQUIRE(!sigaltstack(&alternate, NULL));
    run(SA_ONSTACK);
  }
  return 0;
}
