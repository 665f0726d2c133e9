// A tail call's target is read before the frame that may hold it is freed.
// DEFINE: %{cc} = fpchain-cc -O2 -mllvm -verify-machineinstrs %s
// RUN: %{cc} %{x64} -S -o - | FileCheck %s
// RUN: %{cc} %{i386} -fno-pic -S -o - | FileCheck %s --check-prefix=I386

// Signals overwrite the free stack after every instruction.
// DEFINE: %{storm} = %{root}/test/runtime/random/Inputs/storm.c
// DEFINE: %{step} = %t.o -Wl,-z,now -o %t && %t
// RUN: clang -O1 -I%{root}/test/oracle -c %{storm} -o %t.o
// RUN: %{cc} %{x64} %{step}
// RUN: %{cc} %{x64} --frames=calls %{step}
// RUN: %{cc} %{x64} --frames=reserve %{step}
// RUN: %{cc} %{x64} -Os %{step}
// RUN: %{cc} %{i386} -fno-pic -no-pie -I%{root}/test/oracle %{storm} -o %t && %{run-i386} %t

// Without that pass the final check refuses the function.
// RUN: clang -O2 -S -emit-llvm %s -o %t.ll
// RUN: %{llc} -relocation-model=pic -stop-before=shrink-wrap %t.ll -o - \
// RUN:   | %{llc} -x mir -relocation-model=pic -run-pass=fpchain-x86-choose-frames \
// RUN:   | not %{llc} -x mir -relocation-model=pic -start-before=prologepilog 2>&1 >/dev/null \
// RUN:   | FileCheck %s --check-prefix=REFUSED
// REFUSED: 'local_table' fails the frame optimizer's final check: a local may be read after it lay in the free part of the stack at `TAILJMPm64
// REFUSED: 'either_table' fails the frame optimizer's final check: a local may be read after

#include "../../runtime/random/Inputs/storm.h"

#define OPAQUE __attribute__((noinline, weak))
typedef long (*Action)(long);
static long negate(long x) { return -x; }
static long square(long x) { return x * x; }
Action shared[2] = {square, negate};
volatile int turns;

// CHECK-LABEL: local_table:
// CHECK:      movq -{{[0-9]+}}(%rbp,%r{{[a-z]+}},8), %r11
// CHECK:      leave
// CHECK:      jmpq *%r11
// I386-LABEL: local_table:
// I386-NOT:   jmpl *{{.*}}(
OPAQUE long local_table(long fill, long index, long call) {
  Action table[64];
  if (__builtin_expect(fill, 0))
    table[0] = negate, table[1] = square;
  for (turns = 0; turns < 3; turns++)
    ;
  return __builtin_expect(call, 0) ? table[index](5) : 0;
}

// CHECK-LABEL: either_table:
// CHECK:      movq (%r{{[a-z0-9]+}},%r{{[a-z]+}},8), %r11
// CHECK:      leave
// CHECK:      jmpq *%r11
// I386-LABEL: either_table:
OPAQUE long either_table(long local, long index) {
  Action table[64];
  table[index] = negate, table[index ^ 1] = square;
  return (local ? table : shared)[index & 1](7);
}

// CHECK-LABEL: no_locals:
// CHECK:      jmpq *8(%r{{[a-z]+}})
OPAQUE long no_locals(Action *table) { return table[1](9); }

OPAQUE int fails(void) {
  return local_table(1, 1, 1) != 25 || either_table(1, 0) != -7 ||
         either_table(0, 0) != 49 || no_locals(shared) != -9;
}

int main(void) {
  storm_begin((void (*)(void))fails);
  int status = fails();
  storm_end();
  return status;
}
