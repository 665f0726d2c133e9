// A retpoline thunk has no record, but it keeps the chain and its unwind table
// accounts for the address that it pushes.
//
// RUN: fpchain-cc %{x64} %{oracle-x64} -O2 -mretpoline %s -o %t && %t
// RUN: fpchain-cc %{i386} %{oracle-i386} -O2 -mretpoline %s -o %t && %{run-i386} %t
// RUN: fpchain-cc %{x64} -I%{root}/test/oracle -O2 -mretpoline -S %s -o - | FileCheck %s
// CHECK:     __llvm_retpoline_r11:
// CHECK:     .cfi_startproc
// CHECK:     callq .L
// CHECK-NOT: pause
// CHECK:     .cfi_def_cfa_offset 16

#include "chain.h"

NOINLINE static void target(void) { chain_expect("target main"); }

static void (*volatile pointer)(void) = target;

int main(void) {
  pointer();
  return 0;
}
