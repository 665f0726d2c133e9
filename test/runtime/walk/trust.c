// What language runtimes and hand-written assembly do on x86-64, from
// unregistered generated code and from a module.
// RUN: fpchain-cc %{walk} -fuse-ld=lld -Wno-inline-asm %s -o %t && %t
#include "recorded.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

typedef void shape(void (*callback)(void));

// Each int3 stands for a sample, taken at the instruction after it.
#define SHAPE(name, code)                                                      \
  shape name;                                                                  \
  __asm__(".text; .p2align 6; " #name ":" code "; .p2align 6, 0xcc")
#define LINK "push %rbp; mov %rsp, %rbp;"
// No scan gets through this return, which is like those of V8's builtins.
#define LEAVE "leave; pop %rcx; jmp *%rcx"

SHAPE(builtin, LINK "int3; sub $32, %rsp; call *%rdi;" LEAVE);
SHAPE(entry, "int3;" LINK LEAVE);
SHAPE(prologue, "push %rbp; int3; mov %rsp, %rbp;" LEAVE);
// CPython's trampoline has no record in 3.12 and 3.13.0.
SHAPE(frameless, "sub $8, %rsp; int3; call *%rdi; add $8, %rsp; ret");
// HotSpot's interpreter pushes its return addresses.
SHAPE(no_call, LINK "lea 1f(%rip), %rax; push %rax; jmp *%rdi; .skip 8, 0x90;"
                    "1:" LEAVE);
SHAPE(no_record, "push %rbp; mov $8, %ebp; call *%rdi; pop %rbp; pop %rcx;"
                 "jmp *%rcx");
SHAPE(data_record, "push %rbp; push $24; push %rbp; mov %rsp, %rbp; call *%rdi;"
                   "add $16, %rsp; pop %rbp; pop %rcx; jmp *%rcx");
SHAPE(bad_table, ".cfi_startproc; .cfi_escape 0x3f;" LINK
                 "call *%rdi; pop %rbp; ret; .cfi_endproc");
// These tables describe the first push, and no more.
#define SHORT(code)                                                            \
  ".cfi_startproc; push %rbp; .cfi_def_cfa_offset 16; mov %rsp, %rbp;" code    \
  "; int3; leave; ret; .cfi_endproc"
SHAPE(short_table, SHORT("push $24; push $24"));
SHAPE(short_table_zero, SHORT("push $0; push $0"));
// These describe nothing.
#define BLANK(code) ".cfi_startproc;" code "; .cfi_endproc"
SHAPE(blank_table,
      BLANK(LINK "push $0; push $0; int3; call *%rdi; leave; ret"));
SHAPE(blank_builtin, BLANK(LINK "push $0; push $0; int3; call *%rdi;" LEAVE));
SHAPE(blank_frameless, BLANK("push $0; call *%rdi; pop %rcx; ret"));

static enum fpchain_end wanted_end;
static size_t wanted_trust, walks;

/// `own` is the shape's entry, and its caller is the last that was recorded.
static void judge_walk(void *context, size_t own) {
  for (int round = 0; round < 2; round++, walks++) {
    struct trace t;
    TAKE(t, context);
    REQUIRE(t.result.end == wanted_end);
    if (wanted_end != FPCHAIN_END_COMPLETE) {
      REQUIRE(t.result.count == own + 1);
      continue;
    }
    REQUIRE((uintptr_t)t.pcs[own + 2] == innermost->pc && matches(&t));
    REQUIRE(count_kind(&t, FPCHAIN_ENTRY_TRUSTED) == wanted_trust);
    REQUIRE(!wanted_trust || t.kinds[own + 1] == FPCHAIN_ENTRY_TRUSTED);
  }
}

static void on_trap(int number, siginfo_t *info, void *context) {
  (void)number, (void)info;
  judge_walk(context, 0);
}

NOINLINE static void callback(void) {
  void (*volatile judge)(void *, size_t) = judge_walk;
  judge(NULL, 2);
  __asm__ volatile("");
}

NOINLINE static void call(shape *function) {
  FRAME();
  walks = 0;
  function(callback);
  REQUIRE(walks);
}

static void expect(shape *function, enum fpchain_end end, size_t trust) {
  wanted_end = end;
  wanted_trust = trust;
  call(function);
}

static shape *generate(shape *function, int protection) {
  char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(page, (void *)function, 64);
  REQUIRE(mprotect(page, 4096, protection) == 0);
  return (shape *)page;
}

static void expect_both(shape *function, enum fpchain_end end, size_t trust) {
  expect(function, end, trust);
  expect(generate(function, PROT_READ | PROT_EXEC), end, trust);
}

int main(void) {
  struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO};
  sigaction(SIGTRAP, &action, NULL);
  expect_both(builtin, FPCHAIN_END_COMPLETE, 1);
  expect_both(entry, FPCHAIN_END_COMPLETE, 0);
  expect_both(prologue, FPCHAIN_END_COMPLETE, 0);
  expect_both(frameless, FPCHAIN_END_COMPLETE, 0);
  expect_both(no_call, FPCHAIN_END_COMPLETE, 1);
  expect_both(no_record, FPCHAIN_END_UNKNOWN_CODE, 0);
  expect_both(data_record, FPCHAIN_END_UNKNOWN_CODE, 0);
  expect(bad_table, FPCHAIN_END_COMPLETE, 1);
  expect(short_table, FPCHAIN_END_COMPLETE, 1);
  expect(short_table_zero, FPCHAIN_END_COMPLETE, 1);
  expect(blank_table, FPCHAIN_END_COMPLETE, 0);
  expect(blank_builtin, FPCHAIN_END_COMPLETE, 1);
  expect(blank_frameless, FPCHAIN_END_COMPLETE, 0);
  // It cannot be read if the processor has protection keys.
  expect(generate(builtin, PROT_EXEC), FPCHAIN_END_COMPLETE, 1);
  return 0;
}
