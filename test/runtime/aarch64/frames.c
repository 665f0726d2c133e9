// Every shape of frame, one instruction at a time.
//
// DEFINE: %{cc} = fpchain-cc %{a64} %{oracle-a64} -fuse-ld=lld -Wl,-z,now -march=armv8.2-a+sve \
// DEFINE:   -mllvm -verify-machineinstrs %s -o %t
// DEFINE: %{all} = %{oracle} plain=linked tables=exact -- %t
//
// RUN: %{cc} -O0 && %{all}
// RUN: %{cc} -O2 -fomit-frame-pointer && %{all}
// RUN: %{cc} -Oz -mllvm -homogeneous-prolog-epilog && %{all}
// RUN: %{cc} -O2 -flto -fstack-clash-protection -fstack-protector-all && %{all}
// RUN: %{cc} -O2 -mbranch-protection=pac-ret+leaf+bti && %{all}
// RUN: %{cc} -Oz --frames=calls -mbranch-protection=pac-ret+b-key
// RUN: %{oracle} plain=unbroken tables=exact libgcc=exact -- %t
// RUN: not %{oracle} plain=linked -- %t
// RUN: %{cc} -O2 --frames=reserve -fstack-clash-protection && %{oracle} tables=exact -- %t
// RUN: %{cc} -O2 -mspeculative-load-hardening && %{oracle} plain=unbroken tables=exact -- %t
//
// Stock clang outlines, shrink-wraps, and describes only calls at -Oz.
// RUN: %{cc} -Oz --frames=off -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer
// RUN: not %{oracle} plain=linked tables=exact -- %t 2>&1 | FileCheck %s
// CHECK: plain=linked fails
// CHECK: tables=exact fails

#include "chain.h"

#include <arm_sve.h>
#include <setjmp.h>
#include <stdarg.h>

static volatile long sink;
static jmp_buf target;

NOINLINE long use(volatile void *pointer) { return pointer != 0; }

NOINLINE long fast_path(long key) {
  if (__builtin_expect(key, 1))
    return key;
  return use(&key) + 1;
}

NOINLINE long sibling(long key) { return fast_path(key - 1); }

NOINLINE long variadic(int count, ...) {
  va_list arguments;
  va_start(arguments, count);
  long sum = 0;
  while (count--)
    sum += va_arg(arguments, long);
  va_end(arguments);
  return sum;
}

NOINLINE long realigned(long count) {
  _Alignas(128) volatile char fixed[300];
  volatile char variable[count];
  fixed[7] = variable[0] = 1;
  return use(fixed) + use(variable) + fixed[7];
}

NOINLINE long huge(void) {
  volatile char buffer[70000];
  return use(buffer) + 1;
}

NOINLINE double keeps_doubles(double a, double b) {
  return (double)use(0) + a * b;
}

NOINLINE __attribute__((preserve_all)) void keeps_all(void) { sink = use(0); }

NOINLINE svint64_t scalable(svint64_t vector) {
  svint64_t local = vector;
  sink = use(&local);
  return svadd_x(svptrue_b64(), local, vector);
}

#define OUTLINABLE(name)                                                       \
  NOINLINE void name(volatile int *p) {                                        \
    p[0] = 3, p[1] = 5, p[2] = 7, p[3] = 11, p[4] = 13, p[5] = 17;             \
    sink = use(p) + __LINE__;                                                  \
  }
OUTLINABLE(first)
OUTLINABLE(second)
OUTLINABLE(third)

NOINLINE void escape(int depth) {
  if (depth)
    escape(depth - 1);
  else if (sink >= 0)
    _longjmp(target, 1);
  NO_TAIL_CALL();
}

NOINLINE long all_shapes(long one) {
  volatile int cells[6];
  first(cells), second(cells), third(cells);
  keeps_all();
  if (!_setjmp(target))
    escape(2);
  return sibling(one) + sibling(one + 1) + variadic(2, one, one) +
         realigned(one) + huge() + (long)keeps_doubles((double)one, 3) +
         svlastb(svptrue_b64(), scalable(svdup_s64(one)));
}

int main(int argc, char **argv) {
  (void)argv;
  chain_expect_value("sum", all_shapes(argc), 15);
  return 0;
}
