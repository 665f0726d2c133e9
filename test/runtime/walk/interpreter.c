// An interpreter's frames are spliced in, each after the native frame that runs
// it, however often the two kinds alternate.
// RUN: %{each-target}
// RUN: fpchain-cc %{walk} --frames=reserve %s -o %t && %t
#include "recorded.h"

#include <setjmp.h>
#include <signal.h>

enum { PAIRS = 5000, MAX = 2 * PAIRS + 64 };
static const char bytecode[PAIRS + 1];
static void *pcs[MAX];
static uint8_t kinds[MAX];
static void *native[PAIRS + 1];
static jmp_buf handler;

static void check_alternation(int number) {
  (void)number;
  struct fpchain_walk_result r = fpchain_walk(NULL, pcs, kinds, MAX);
  REQUIRE(r.end == FPCHAIN_END_COMPLETE);
  size_t at = 0;
  while (at < r.count && kinds[at] != FPCHAIN_ENTRY_INTERPRETED)
    at++;
  for (int depth = 0; depth <= PAIRS; depth++, at += 2) {
    REQUIRE(at + 1 < r.count && pcs[at] == &bytecode[depth]);
    REQUIRE(kinds[at] == FPCHAIN_ENTRY_INTERPRETED);
    REQUIRE((uintptr_t)pcs[at + 1] == without_mode(native[depth]));
    REQUIRE(kinds[at + 1] == FPCHAIN_ENTRY_RETURN_ADDRESS);
  }
}

NOINLINE static void evaluate(int depth) {
  struct fpchain_frame frame;
  fpchain_push_frame(&frame, NULL, &frame);
  frame.pc = &bytecode[depth];
  native[depth] = __builtin_return_address(0);
  if (depth) {
    evaluate(depth - 1);
  } else {
    check_alternation(0);
    raise(SIGUSR1);
    longjmp(handler, 1);
  }
  fpchain_pop_frame(&frame);
}

// Many activations in one native frame, kept on the heap.
NOINLINE static void run_flat(void) {
  FRAME();
  struct fpchain_frame *frames = calloc(3, sizeof *frames);
  for (int i = 0; i < 3; i++)
    fpchain_push_frame(&frames[i], &bytecode[i], &own);
  struct trace t;
  EXPECT_WHOLE(t, NULL);
  REQUIRE(count_kind(&t, FPCHAIN_ENTRY_INTERPRETED) == 3);
  REQUIRE(t.pcs[1] == &bytecode[2] && t.pcs[3] == &bytecode[0]);
  REQUIRE(fpchain_walk(NULL, t.pcs, NULL, 3).end == FPCHAIN_END_BUFFER_FULL);

  // A damaged list costs its own frames, and no more.
  frames[1].previous = (struct fpchain_frame *)64;
  EXPECT_WHOLE(t, NULL);
  REQUIRE(count_kind(&t, FPCHAIN_ENTRY_INTERPRETED) == 2);
  fpchain_pop_frame(&frames[0]);
  free(frames);
}

int main(void) {
  CALLBACK();
  char alternate[1 << 16];
  sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, 0);
  struct sigaction action = {.sa_handler = check_alternation,
                             .sa_flags = SA_ONSTACK};
  sigaction(SIGUSR1, &action, NULL);
  if (!setjmp(handler))
    evaluate(PAIRS);
  fpchain_unwind_to_frame(NULL);
  run_flat();
  struct trace t;
  EXPECT_WHOLE(t, NULL);
  REQUIRE(count_kind(&t, FPCHAIN_ENTRY_INTERPRETED) == 0);
  return 0;
}
