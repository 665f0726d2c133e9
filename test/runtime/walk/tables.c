// Unusual call-frame information is followed, and damaged information ends the
// walk as corrupt.
// RUN: fpchain-cc %{walk} -fuse-ld=lld %s -o %t && %t
#include "recorded.h"

// Calls its argument with rbp as data, rbx at the saved rbx, and a CFA of
// rsp + 32.
#define THROUGH(name, cfi)                                                     \
  void name(void (*)(void));                                                   \
  __asm__(#name ": .cfi_startproc; push %rbx; .cfi_offset %rbx, -16\n"         \
                "mov %rsp, %rbx; push %rbp; .cfi_offset %rbp, -24\n"           \
                "push %rax; .cfi_def_cfa_offset 32; mov $1, %ebp\n" cfi "\n"   \
                "call *%rdi; pop %rax; pop %rbp; pop %rbx; ret; .cfi_endproc")
#define CFA_EXPRESSION ".cfi_escape 0x0f, "

THROUGH(from_rbx, ".cfi_def_cfa %rbx, 16");
// rsp + (100 / 3 - 7 % 3), by way of swap and a branch over a bad opcode
THROUGH(arithmetic, CFA_EXPRESSION "17, 0x77,0, 0x33, 8,100, 0x16, 0x1b, 0x37, "
                                   "0x33, 0x1d, 0x1c, 0x22, 0x31, 0x28,1,0, 1");
THROUGH(nested_states,
        ".rept 20; .cfi_remember_state; .cfi_adjust_cfa_offset 8; nop; .endr\n"
        ".rept 20; .cfi_restore_state; nop; .endr; .cfi_remember_state");

THROUGH(bad_opcode, ".cfi_escape 0x3f");
THROUGH(unmatched_restore, ".cfi_escape 0x0b");
THROUGH(endless_expression, CFA_EXPRESSION "3, 0x2f, 0xfd, 0xff");
THROUGH(wild_expression, CFA_EXPRESSION "2, 0x38, 0x06");
THROUGH(division_by_zero, CFA_EXPRESSION "3, 0x31, 0x30, 0x1b");
THROUGH(overlong_block, CFA_EXPRESSION "0xff, 0xff, 0xff, 0x7f");
THROUGH(no_progress, ".cfi_def_cfa_offset 0");
THROUGH(huge_frame, ".cfi_def_cfa_offset 0x7ffffff0");

static enum fpchain_end wanted;

NOINLINE static void check(void) {
  CALLBACK();
  struct trace t;
  if (wanted == FPCHAIN_END_COMPLETE) {
    EXPECT_WHOLE(t, NULL);
    REQUIRE((uintptr_t)t.pcs[3] == own.outer->pc);
  } else {
    TAKE(t, NULL);
    REQUIRE(t.result.end == wanted && t.result.count == 2);
  }
}

NOINLINE static void expect(void (*through)(void (*)(void)),
                            enum fpchain_end end) {
  FRAME();
  wanted = end;
  through(check);
}

int main(void) {
  CALLBACK();
  expect(from_rbx, FPCHAIN_END_COMPLETE);
  expect(arithmetic, FPCHAIN_END_COMPLETE);
  expect(nested_states, FPCHAIN_END_COMPLETE);
  expect(bad_opcode, FPCHAIN_END_CORRUPT);
  expect(unmatched_restore, FPCHAIN_END_CORRUPT);
  expect(endless_expression, FPCHAIN_END_CORRUPT);
  expect(wild_expression, FPCHAIN_END_CORRUPT);
  expect(division_by_zero, FPCHAIN_END_CORRUPT);
  expect(overlong_block, FPCHAIN_END_CORRUPT);
  expect(no_progress, FPCHAIN_END_CORRUPT);
  expect(huge_frame, FPCHAIN_END_CORRUPT);
  return 0;
}
