// __builtin_longjmp between instruction sets, with a whole chain throughout.
//
// DEFINE: %{cc} = fpchain-cc %{checked} %s -o %t
// DEFINE: %{step} = %{oracle} plain=unbroken tables=exact -- %t
// RUN: %{cc} %{arm} -O0 && %{step}
// RUN: %{cc} %{thumb} -O2 -DOTHER='"arm"' --frames=calls && %{step}
// RUN: %{cc} %{thumb} -O2 --arm-record=aapcs && %{step}
// RUN: %{cc} %{arm} -O2 --arm-record=r7 && %{step}
// RUN: %{cc} %{thumb} -O2 -DOTHER='"arm"' --arm-record=r7 && %{step}
// RUN: %{cc} %{thumb1} -O2 --arm-record=aapcs && %{step}

#include "chain.h"

#ifndef OTHER // the instruction set of the jump
#define OTHER "thumb"
#endif

__attribute__((noinline, target(OTHER))) void jumper(void **buffer) {
  __builtin_longjmp(buffer, 1);
}

NOINLINE void middle(void **buffer) {
  jumper(buffer);
  NO_TAIL_CALL();
}

NOINLINE int catcher(int a, int b, int c, int d, int on_stack) {
  void *buffer[5];
  if (!__builtin_setjmp(buffer))
    middle(buffer);
  chain_expect("catcher main");
  return a + on_stack;
}

int main(int argc, char **argv) {
  chain_expect_value("sum", catcher(argc, 0, 0, 0, 41), 42);
  return 0;
}
