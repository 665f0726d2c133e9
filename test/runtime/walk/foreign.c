// Frames from GCC, with and without frame pointers and tables. On ARM its
// records differ from every layout of ours, and C has no tables by default.
// DEFINE: %{middle} = -c -DMIDDLE %s -o %t.o
// DEFINE: %{bare} = -fno-asynchronous-unwind-tables -fno-unwind-tables
// RUN: try() { for level in 0 2; do $1 -O$level %{middle} && fpchain-cc $2 %t.main.o %t.o -o %t && $3 %t || return; done; }
// RUN: fpchain-cc %{walk} -c %s -o %t.main.o
// RUN: try gcc "" env
// RUN: try "gcc %{bare}" "" env
// RUN: fpchain-cc %{walk} %{i386} -c %s -o %t.main.o
// RUN: try i686-linux-gnu-gcc "%{i386}" "%{run-i386}"
// RUN: try "i686-linux-gnu-gcc %{bare}" "%{i386}" "%{run-i386}"
// RUN: fpchain-cc %{walk} %{a64} -c %s -o %t.main.o
// RUN: try "aarch64-linux-gnu-gcc -mbranch-protection=pac-ret+b-key" "%{a64}" "%{run-a64}"
// RUN: try "aarch64-linux-gnu-gcc -fomit-frame-pointer %{bare}" "%{a64}" "%{run-a64}"
// RUN: fpchain-cc %{walk} %{thumb} -c %s -o %t.main.o
// RUN: try "arm-linux-gnueabihf-gcc -marm -fno-omit-frame-pointer" "%{arm}" "%{run-arm}"
// RUN: try "arm-linux-gnueabihf-gcc -mthumb -fno-omit-frame-pointer" "%{arm}" "%{run-arm}"
// RUN: try "arm-linux-gnueabihf-gcc -marm -mapcs-frame" "%{arm}" "%{run-arm}"
// RUN: try "arm-linux-gnueabihf-gcc -marm -funwind-tables" "%{arm}" "%{run-arm}"
// RUN: try "arm-linux-gnueabihf-gcc -mthumb -funwind-tables" "%{arm}" "%{run-arm}"

extern void *foreign_returns[4];
void enter_foreign(void (*callback)(void), int size);

#ifdef MIDDLE
#define NOTE(index) (foreign_returns[index] = __builtin_return_address(0))
// On x86 such a frame reloads sp from memory, which only a table can say.
#if (defined(__x86_64__) || defined(__i386__)) && !__GCC_HAVE_DWARF2_CFI_ASM
#define ALIGNMENT 1
#else
#define ALIGNMENT 64
#endif
static volatile double real = 1.5;

__attribute__((noinline)) static void floating(void (*callback)(void)) {
  NOTE(0);
  double kept = real;
  callback();
  real = kept * 2;
}

__attribute__((noinline)) static void dynamic(void (*callback)(void),
                                              int size) {
  NOTE(1);
  _Alignas(ALIGNMENT) volatile char aligned[64];
  volatile char variable[size];
  aligned[0] = variable[0] = 1;
  floating(callback);
  aligned[1] = variable[0];
}

__attribute__((noinline)) static void variadic(void (*callback)(void), ...) {
  NOTE(2);
  __builtin_va_list arguments;
  __builtin_va_start(arguments, callback);
  dynamic(callback, __builtin_va_arg(arguments, int));
  __builtin_va_end(arguments);
  real = 1;
}

void enter_foreign(void (*callback)(void), int size) {
  NOTE(3);
  volatile char large[3000];
  for (int i = 0; i < 3; i++) {
    large[i] = 1;
    variadic(callback, size + large[i]);
  }
}
#else
#include "recorded.h"

void *foreign_returns[4];

NOINLINE static void inner(void) {
  CALLBACK();
  struct trace t;
  EXPECT_WHOLE(t, NULL);
  for (int i = 0; i < 4; i++)
    REQUIRE((uintptr_t)t.pcs[2 + i] == without_mode(foreign_returns[i]));
  REQUIRE((uintptr_t)t.pcs[6] == own.outer->pc);
}

NOINLINE static void outer(void) {
  FRAME();
  enter_foreign(inner, 40);
}

int main(void) {
  CALLBACK();
  outer();
  return 0;
}
#endif
