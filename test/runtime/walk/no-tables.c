// A function with a record, no table and no path to a return is passed on trust.
// RUN: try() { $1 -O2 -fno-omit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables \
// RUN:   -DMIDDLE -c %s -o %t.o && $1 -O2 -DOUTER -c %s -o %t.outer.o && \
// RUN:   fpchain-cc %{walk} $2 %s %t.o %t.outer.o -o %t && $3 %t; }
// RUN: try gcc "%{x64}" "%{run-x64}"
// RUN: try i686-linux-gnu-gcc "%{i386}" "%{run-i386}"
// RUN: try aarch64-linux-gnu-gcc "%{a64}" "%{run-a64}"

extern void *returns[2];
void loop(void (*callback)(volatile char *));
void outer(void (*callback)(volatile char *));

#if defined(MIDDLE)
// On AArch64 its locals lie above its record, and its caller needs the sp.
void loop(void (*callback)(volatile char *)) {
  volatile char locals[100];
  returns[0] = __builtin_return_address(0);
  for (;;)
    callback(locals);
}
#elif defined(OUTER)
void outer(void (*callback)(volatile char *)) {
  returns[1] = __builtin_return_address(0);
  loop(callback);
  returns[1] = 0;
}
#else
#include "recorded.h"

void *returns[2];

static void check(volatile char *unused) {
  (void)unused;
  CALLBACK();
  struct trace t;
  EXPECT_WHOLE(t, NULL);
  REQUIRE(t.pcs[2] == returns[0] && t.pcs[3] == returns[1]);
  REQUIRE(t.kinds[2] == FPCHAIN_ENTRY_TRUSTED);
  REQUIRE(count_kind(&t, FPCHAIN_ENTRY_TRUSTED) == 1);
  exit(0);
}

int main(void) {
  CALLBACK();
  outer(check);
  return 1;
}
#endif
