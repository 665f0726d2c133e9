// A fiber's start is known in a glibc or a Boost that is built for CET.
// RUN: fpchain-cc %{walk} %s -o %t && %t
#include "recorded.h"

// The code at which their fibers return. None of it runs.
extern const char after_endbr[], shadow_stack[], boost[];
__asm__(
    ".text; call 1f; shadow_stack: jmp after_endbr; 1: rdsspq %rdi; ret\n"
    "after_endbr: endbr64; mov %rbx, %rsp; mov (%rsp), %rdi; test %rdi, %rdi\n"
    "hlt; call *%rbx; boost: endbr64; xor %rdi, %rdi; call _exit; hlt");

NOINLINE static void expect_start(const char *start) {
  const void *volatile *slot = (const void **)__builtin_frame_address(0) + 1;
  const void *saved = *slot;
  struct trace t;
  *slot = start;
  TAKE(t, NULL);
  *slot = saved;
  REQUIRE(t.result.end == FPCHAIN_END_COMPLETE && t.result.count == 2);
  REQUIRE(t.kinds[1] == FPCHAIN_ENTRY_EXACT_PC);
}

int main(void) {
  expect_start(after_endbr);
  expect_start(shadow_stack);
  expect_start(boost);
  return 0;
}
