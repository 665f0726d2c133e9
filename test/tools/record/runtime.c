// A stopped thread shows its interpreted frames, and its fiber's link to the
// function that entered it.
//
// REQUIRES: unprivileged-events, ptrace
// RUN: %{fresh}
// RUN: fpchain-cc %{workload} %s -o program
// RUN: fpchain record --engine=stop -o out.data ./program
// RUN: fpchain report --format=folded out.data | FileCheck %s
// CHECK: main;script;interpret;resume;{{.*}}on_fiber;spin
// RUN: ./program ask | FileCheck %s --check-prefix=STACK
// RUN: patchelf --set-rpath /$(seq -s / 100) program
// RUN: ./program ask | FileCheck %s --check-prefix=STACK
// STACK: on_fiber
// STACK: resume
// STACK-NEXT: interpret
// STACK-NEXT: script
// STACK-NEXT: main
#include "work.h"

#include <fpchain.h>
#include <ucontext.h>
#include <unistd.h>

static ucontext_t outer, inner;
static struct fpchain_fiber fiber;
static int asks;
static char room[1 << 16];

BUSY(spin)

NOINLINE void on_fiber(void) {
  if (asks)
    REQUIRE(
        !system("fpchain stack $PPID")); // NOLINT(bugprone-command-processor)
  spin(100);
  NO_TAIL_CALL();
}

NOINLINE void resume(void) {
  getcontext(&inner);
  inner.uc_stack = (stack_t){.ss_sp = room, .ss_size = sizeof room};
  inner.uc_link = &outer;
  makecontext(&inner, on_fiber, 0);
  fpchain_declare_fiber(&fiber, room, sizeof room);
  fpchain_enter_fiber(&fiber);
  swapcontext(&outer, &inner);
  fpchain_leave_fiber();
}

NOINLINE void interpret(const char *bytecode) {
  struct fpchain_frame frame;
  fpchain_push_frame(&frame, bytecode, &frame);
  resume();
  fpchain_pop_frame(&frame);
}

int main(int argc, char **argv) {
  asks = argv[argc - 1] != argv[0];
  char *bytecode = malloc(16);
  REQUIRE(!fpchain_register_code(bytecode, 16, "script"));
  interpret(bytecode);
  free(bytecode);
}
