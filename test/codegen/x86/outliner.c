// An outlined sequence would run as a callee without a record.
//
// DEFINE: %{cc} = fpchain-cc %{x64} -Oz -mllvm -enable-machine-outliner -S %s -o -
// RUN: %{cc} --frames=off | FileCheck %s --check-prefix=STOCK
// RUN: %{cc} | FileCheck %s --implicit-check-not=OUTLINED
// STOCK: OUTLINED_FUNCTION_0:
// CHECK-COUNT-3: movq %rsp, %rbp

void next(int);

#define FILL(name, tag)                                                        \
  void name(volatile long *to) {                                               \
    to[1] = to[2] = to[3] = 100000;                                            \
    to[4] = to[5] = to[6] = 200000;                                            \
    next(tag);                                                                 \
    next(tag);                                                                 \
  }
FILL(first, 1)
FILL(second, 2)
FILL(third, 3)
