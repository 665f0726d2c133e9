// Push, pop, raise and re-raise keep values, registers and the chain, on each
// target and in each layout. The oracle judges every instruction.
//
// A tail call from Thumb to ARM goes through a veneer, which has no unwind table.
// DEFINE: %{flags} =
// DEFINE: %{compile} = fpchain-cc %{flags} %s -o %t -fno-optimize-sibling-calls -Wl,-z,now -u fpchain_backtrace_context
// DEFINE: %{check} = %{compile} && %{oracle} --whole-program plain=unbroken tables=exact fpchain=exact -- %t
//
// REDEFINE: %{flags} = %{x64} %{oracle-x64} -O0
// RUN: %{check}
// REDEFINE: %{flags} = %{x64} %{oracle-x64} -O2
// RUN: %{check}
// REDEFINE: %{flags} = %{x64} %{oracle-x64} -O3 --frames=calls -fcf-protection -flto
// RUN: %{check}
// REDEFINE: %{flags} = %{i386} %{oracle-i386} -O2
// RUN: %{check}
// REDEFINE: %{flags} = %{a64} %{oracle-a64} -O2 -mbranch-protection=standard
// RUN: %{check}
// REDEFINE: %{flags} = %{arm} %{oracle-arm} -O2 --arm-record=apcs
// RUN: %{check}
// REDEFINE: %{flags} = %{thumb} %{oracle-thumb} -Os --arm-record=apcs
// RUN: %{check}
// REDEFINE: %{flags} = %{arm} %{oracle-arm} -O0 --arm-record=aapcs
// RUN: %{check}
// REDEFINE: %{flags} = %{thumb} %{oracle-thumb} -O2 --arm-record=aapcs
// RUN: %{check}
// REDEFINE: %{flags} = %{arm} %{oracle-arm} -O2 --arm-record=r7
// RUN: %{check}
// REDEFINE: %{flags} = %{thumb} %{oracle-thumb} -O2 --arm-record=r7
// RUN: %{check}
#include "chain.h"
#include <fpchain.h>

static char first, second;
static volatile long integers[10] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
static volatile double reals[8] = {1, 2, 3, 4, 5, 6, 7, 8};
static volatile int armed = 1;

// Runs a statement with a value in every callee-saved register, and checks them.
#define HOLDING_REGISTERS(scale, statement)                                    \
  long a = integers[0] * (scale), b = integers[1] * (scale),                   \
       c = integers[2] * (scale), d = integers[3] * (scale),                   \
       e = integers[4] * (scale), f = integers[5] * (scale),                   \
       g = integers[6] * (scale), h = integers[7] * (scale),                   \
       i = integers[8] * (scale), j = integers[9] * (scale);                   \
  double p = reals[0] * (scale), q = reals[1] * (scale),                       \
         r = reals[2] * (scale), s = reals[3] * (scale),                       \
         t = reals[4] * (scale), u = reals[5] * (scale),                       \
         v = reals[6] * (scale), w = reals[7] * (scale);                       \
  __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d));                   \
  statement;                                                                   \
  volatile long held[] = {a, b, c, d, e, f, g, h, i, j};                       \
  volatile double also[] = {p, q, r, s, t, u, v, w};                           \
  for (int n = 0; n < 10; n++)                                                 \
    chain_expect_value("integer", held[n], (n + 1) * (scale));                 \
  for (int n = 0; n < 8; n++)                                                  \
  chain_expect_value("real", (long)also[n], (n + 1) * (scale))

NOINLINE void descend(int depth, void *value) {
  if (depth) {
    HOLDING_REGISTERS(7, descend(depth - 1, value));
  } else if (armed) {
    fpchain_raise(value);
  }
}

NOINLINE void catches(void) {
  struct fpchain_handler handler;
  if (fpchain_push_handler(&handler) == 0) {
    descend(3, &first);
    chain_expect_value("returned from a raise", 1, 0);
  }
  chain_expect("catches holds main");
  chain_expect_value("value", handler.value == &first, 1);
}

NOINLINE void holds(void) { HOLDING_REGISTERS(1, catches()); }

NOINLINE void passes_on(int bytes) {
  volatile char dynamic[bytes];
  _Alignas(64) volatile char aligned = 2;
  dynamic[bytes - 1] = 1;
  struct fpchain_handler handler;
  if (fpchain_push_handler(&handler) == 0)
    descend(1, &second);
  chain_expect("passes_on nests main");
  chain_expect_value("locals", dynamic[bytes - 1] + aligned, 3);
  fpchain_reraise(handler.value);
}

NOINLINE void nests(void) {
  struct fpchain_handler outer, popped, forgotten;
  if (fpchain_push_handler(&outer)) {
    chain_expect("nests main");
    chain_expect_value("re-raised value", outer.value == &second, 1);
    return;
  }
  if (fpchain_push_handler(&popped))
    chain_expect_value("reached a popped handler", 1, 0);
  if (fpchain_push_handler(&forgotten))
    chain_expect_value("reached a handler above a popped one", 1, 0);
  fpchain_pop_handler(&popped);
  passes_on((int)integers[9] * 10);
}

NOINLINE void raises_to_itself(void) {
  volatile int caught = 0;
  for (volatile int round = 0; round < 3; round++) {
    struct fpchain_handler handler;
    if (fpchain_push_handler(&handler) == 0)
      fpchain_raise(0);
    caught += handler.value == 0;
  }
  chain_expect_value("caught", caught, 3);
}

int main(void) {
  holds();
  nests();
  raises_to_itself();
  chain_expect_value("handlers left", fpchain_swap_handlers(0) != 0, 0);
}
