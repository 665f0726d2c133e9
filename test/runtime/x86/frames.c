// Every shape of frame keeps the chain, and its unwind table is exact, at every
// instruction.
//
// DEFINE: %{x64-cc} = fpchain-cc %{x64} %{oracle-x64} -Wl,-z,now %s -o %t
// DEFINE: %{i386-cc} = fpchain-cc %{i386} %{oracle-i386} -Wl,-z,now %s -o %t
// RUN: %{x64-cc} -O0 && %{oracle} plain=linked tables=exact -- %t
// RUN: %{x64-cc} -O2 && %{oracle} plain=linked tables=exact -- %t
// RUN: %{x64-cc} -Oz -fstack-clash-protection -fstack-protector-all && %{oracle} plain=linked tables=exact -- %t
// RUN: %{x64-cc} -O2 -fbasic-block-sections=all && %{oracle} plain=linked tables=exact -- %t
// RUN: %{x64-cc} -O2 --frames=calls && %{oracle} plain=unbroken tables=exact -- %t
// RUN: %{x64-cc} -O2 --frames=reserve -fstack-clash-protection && %{oracle} tables=exact -- %t
// RUN: %{i386-cc} -O0 && %{oracle} plain=linked tables=exact -- %t
// RUN: %{i386-cc} -O2 && %{oracle} plain=linked tables=exact -- %t
// RUN: %{i386-cc} -O2 --frames=calls && %{oracle} plain=unbroken tables=exact -- %t
// RUN: %{i386-cc} -O2 --frames=reserve && %{oracle} tables=exact -- %t
// RUN: %{i386-cc} -O2 --frames=reserve -mllvm -no-x86-call-frame-opt && %{oracle} tables=exact -- %t

#include "chain.h"
#include <stdarg.h>

#ifdef __i386__
#define CALLEE_POPS __attribute__((stdcall))
#define BASE_POINTER "esi"
#define READ_FLAGS __builtin_ia32_readeflags_u32
#else
#define CALLEE_POPS __attribute__((ms_abi))
#define BASE_POINTER "rbx"
#define READ_FLAGS __builtin_ia32_readeflags_u64
#endif

struct Wide {
  long part[5];
};

static volatile long one = 1;

NOINLINE long leaf(const volatile char *bytes) { return bytes[0]; }

NOINLINE long early_exit(long key) {
  volatile char local = 2;
  return key ? 1 : leaf(&local) + 1;
}

NOINLINE long sibling(long key) { return early_exit(key - 1); }

NOINLINE long variadic(int count, ...) {
  va_list rest;
  va_start(rest, count);
  long sum = 0;
  while (count--)
    sum += va_arg(rest, long);
  va_end(rest);
  return sum;
}

NOINLINE CALLEE_POPS struct Wide spread(long a, long b, long c, long d,
                                        long e) {
  return (struct Wide){{a, b, c, d, early_exit(e)}};
}

NOINLINE __attribute__((regcall)) long in_registers(long a, long b, long c,
                                                    long d, long e, long f) {
  return a + b + c + d + e + early_exit(f);
}

NOINLINE long flags(void) {
  return (READ_FLAGS() & 2) != 0; // this bit is always set
}

NOINLINE long huge(void) {
  char bytes[100000];
  bytes[0] = 4;
  return leaf(bytes);
}

NOINLINE long realigned(long size) {
  _Alignas(128) char fixed[8] = {5};
  char varying[size];
  varying[0] = 6;
  return leaf(fixed) + leaf(varying);
}

// Here the record is built after the realignment, beside a copied address.
NOINLINE long without_base_pointer(long size) {
  _Alignas(128) char fixed[8] = {7};
  char varying[size];
  varying[0] = 8;
  __asm__ volatile("" : : : BASE_POINTER);
  return leaf(fixed) + leaf(varying);
}

int main(void) {
  chain_expect_value("early", early_exit(one) + sibling(one), 4);
  chain_expect_value("variadic", variadic(7, 1L, 2L, 3L, 4L, 5L, 6L, 7L), 28);
  chain_expect_value("spread", spread(one, one, one, one, one).part[4], 1);
  chain_expect_value("regcall", in_registers(one, 2, 3, 4, 5, one), 16);
  chain_expect_value("flags", flags(), 1);
  chain_expect_value("huge", huge(), 4);
  chain_expect_value("realigned", realigned(one), 11);
  chain_expect_value("base pointer", without_base_pointer(one), 15);
}
