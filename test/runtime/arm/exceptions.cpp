// The EHABI tables describe the new frames: an exception passes through every
// shape, each landing pad has its chain, and saved registers come back.
//
// DEFINE: %{cc} = fpchain-cc %{checked} %s -lstdc++ -o %t
// RUN: %{cc} %{arm} -O0 && %{run-arm} %t
// RUN: %{cc} %{arm} -O2 && %{run-arm} %t
// RUN: %{cc} %{thumb} -Oz --frames=calls && %{run-arm} %t
// RUN: %{cc} %{thumb} -O2 --arm-record=aapcs && %{run-arm} %t
// RUN: %{cc} %{thumb} -O2 --arm-record=r7 && %{run-arm} %t
// RUN: %{cc} %{arm} -O2 --arm-record=r7 && %{run-arm} %t
// RUN: %{cc} %{arm} -Oz --arm-record=r7 -fno-integrated-as && %{run-arm} %t
// RUN: %{cc} %{thumb1} -O2 --arm-record=aapcs && %{run-arm} %t

#include "chain.h"
#include <stdarg.h>

static volatile int one = 1;
static int cleanups;

NOINLINE static void escape(void *p) {
  __asm__ volatile("" ::"r"(p) : "memory");
}

struct Cleanup {
  const char *chain;
  __attribute__((always_inline)) ~Cleanup() {
    chain_expect(chain);
    ++cleanups;
  }
};

#define EACH(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7)
#define LOAD(n) int v##n = one + (n);
#define NEGATE(n) v##n = -v##n;
#define PIN(n) __asm__ volatile("" : "+r"(v##n));
#define CHECK(n) chain_expect_value("v" #n, v##n, 1 + (n));

NOINLINE void thrower() {
  if (one)
    throw 42;
}

NOINLINE double overwrites_registers() {
  EACH(LOAD)
  EACH(NEGATE)
  double real = one * 7.0;
  EACH(PIN)
  thrower();
  EACH(PIN)
  return real + one;
}

NOINLINE void huge() {
  char bytes[70000];
  Cleanup cleanup{"huge variadic realigned dynamic main"};
  escape(bytes);
  overwrites_registers();
}

NOINLINE void variadic(int count, ...) {
  va_list list;
  va_start(list, count);
  Cleanup cleanup{"variadic realigned dynamic main"};
  escape(&list);
  va_end(list);
  huge();
}

NOINLINE void realigned() {
  alignas(128) char bytes[8];
  Cleanup cleanup{"realigned dynamic main"};
  escape(bytes);
  variadic(1, 2);
}

NOINLINE void dynamic(int size) {
  escape(__builtin_alloca(size));
  Cleanup cleanup{"dynamic main"};
  realigned();
}

int main() {
  EACH(LOAD)
  double real = one * 3.0;
  EACH(PIN)
  try {
    dynamic(one * 40);
  } catch (int) {
    chain_expect("main");
  }
  EACH(CHECK)
  chain_expect_value("real", static_cast<long>(real * one), 3);
  chain_expect_value("cleanups", cleanups, 4);
}
