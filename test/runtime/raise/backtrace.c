// A recorded backtrace runs from the raise to the handler, a re-raise extends
// it, and an uncaught raise prints both it and the stack.
//
// DEFINE: %{flags} =
// DEFINE: %{run} =
// DEFINE: %{check} = fpchain-cc %{flags} -D_GNU_SOURCE -rdynamic %s -o %t && \
// DEFINE:   { %{run} %t; echo "status $?"; } 2>&1 | FileCheck %s --match-full-lines
// REDEFINE: %{flags} = -O0
// RUN: %{check}
// REDEFINE: %{flags} = -O2
// RUN: %{check}
// REDEFINE: %{flags} = %{i386} -O2
// REDEFINE: %{run} = %{run-i386}
// RUN: %{check}
// REDEFINE: %{flags} = %{a64} -O2 -mbranch-protection=standard
// REDEFINE: %{run} = %{run-a64}
// RUN: %{check}
// REDEFINE: %{flags} = %{arm} -O2
// REDEFINE: %{run} = %{run-arm}
// RUN: %{check}
// REDEFINE: %{flags} = %{thumb} -O2 --arm-record=r7
// RUN: %{check}
#include <dlfcn.h>
#include <fpchain.h>
#include <stdio.h>

#define NOINLINE __attribute__((noinline, disable_tail_calls))

static void *pcs[16];

NOINLINE void inner(void) { fpchain_raise((void *)0x2a); }
NOINLINE void middle(void) { inner(); }

NOINLINE void passes_on(void) {
  struct fpchain_handler handler;
  if (fpchain_push_handler(&handler) == 0)
    middle();
  fpchain_reraise(handler.value);
}

NOINLINE void catches(const char *title, void (*function)(void)) {
  struct fpchain_handler handler;
  if (fpchain_push_handler(&handler) == 0)
    function();
  printf("%s:", title);
  for (size_t i = 0; i < fpchain_raise_depth(); i++) {
    Dl_info info;
    printf(" %s", dladdr((char *)pcs[i] - 1, &info) ? info.dli_sname : "?");
  }
  puts("");
}

NOINLINE static void not_exported(void) { passes_on(); }

int main(void) {
  // CHECK: default:
  catches("default", middle);
  fpchain_record_raises(pcs, 16);
  // CHECK-NEXT: raise: inner middle catches
  catches("raise", middle);
  // CHECK-NEXT: re-raise: inner middle passes_on passes_on catches
  catches("re-raise", passes_on);
  // CHECK-NEXT: anew: inner catches
  catches("anew", inner);
  fpchain_record_raises(pcs, 2);
  // CHECK-NEXT: short: inner middle
  catches("short", passes_on);
  fpchain_record_raises(0, 16);
  // CHECK-NEXT: off:
  catches("off", middle);

  // CHECK-NEXT: fpchain: uncaught raise of 0x2a
  // CHECK-NEXT: #0 0x{{.*}} in inner ({{.*}}backtrace.c.tmp+0x{{.*}})
  // CHECK-NEXT: #1 0x{{.*}} in middle {{.*}}
  // CHECK-NEXT: #2 0x{{.*}} in passes_on {{.*}}
  // CHECK-NEXT: re-raised at
  // CHECK-NEXT: #0 0x{{.*}} in passes_on {{.*}}
  // CHECK-NEXT: #1 0x{{.*}} in not_exported {{.*}}
  // CHECK-NEXT: #2 0x{{.*}} in main {{.*}}
  // CHECK: status 2
  fpchain_record_raises(pcs, 16);
  not_exported();
}
