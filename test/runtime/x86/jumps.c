// The chain is whole during and after each kind of long jump.
//
// DEFINE: %{check} = -Wl,-z,now %s -o %t && %{oracle} plain=unbroken -- %t
// RUN: fpchain-cc %{x64} %{oracle-x64} -O0 %{check}
// RUN: fpchain-cc %{x64} %{oracle-x64} -O2 %{check}
// RUN: fpchain-cc %{x64} %{oracle-x64} -O2 --frames=calls -fcf-protection %{check}
// RUN: fpchain-cc %{i386} %{oracle-i386} -O2 %{check}

#include "chain.h"
#include <setjmp.h>
#include <string.h>

static jmp_buf library_buffer;
static void *builtin_buffer[5];

NOINLINE static void jump(int kind) {
  void *local_buffer[5];
  switch (kind) {
  case 0:
    longjmp(library_buffer, 1);
  case 1:
    __builtin_longjmp(builtin_buffer, 1);
  default:
    memcpy(local_buffer, builtin_buffer, sizeof local_buffer);
    __builtin_longjmp(local_buffer, 1);
  }
}

NOINLINE static void descend(int kind) {
  jump(kind);
  NO_TAIL_CALL();
}

NOINLINE static int library(void) {
  if (setjmp(library_buffer)) {
    chain_expect("library main");
    return 1;
  }
  descend(0);
  return 0;
}

NOINLINE static int builtin(int kind) {
  if (__builtin_setjmp(builtin_buffer)) {
    chain_expect("builtin main");
    return 1;
  }
  descend(kind);
  return 0;
}

int main(void) {
  chain_expect_value("jumps", library() + builtin(1) + builtin(2), 3);
}
