// The chain checker passes what is whole, and fails what is not.
//
// DEFINE: %{cc} = clang -O2 -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -fuse-ld=lld %s -o %t
//
// RUN: %{cc} %{x64} %{oracle-x64} && %t
// RUN: %{cc} %{i386} %{oracle-i386} && %{run-i386} %t
// RUN: %{cc} %{a64} %{oracle-a64} -mbranch-protection=standard && %{run-a64} %t
// RUN: %{cc} %{arm} %{oracle-arm} -static && env CHAIN_LAYOUT=aapcs %{run-arm} %t
// RUN: %{cc} %{thumb} %{oracle-thumb} && env CHAIN_LAYOUT=r7 %{run-thumb} %t
// RUN: not %{run-thumb} %t 2>&1 | FileCheck %s
// RUN: %{cc} %{x64} %{oracle-x64} -fomit-frame-pointer && not %t 2>&1 | FileCheck %s
// CHECK:      chain: want inner * main
// CHECK-NEXT: chain: got inner
//
// RUN: %{cc} %{x64} %{oracle-x64} -momit-leaf-frame-pointer
// RUN: not %t 2>&1 | FileCheck %s --check-prefix=LEAF
// LEAF: chain: got load outer main

#include "chain.h"

static int *volatile nowhere;

NOINLINE static int load(void) { return *nowhere; }

NOINLINE static int inner(void) {
  chain_expect("inner * main");
  chain_expect_at_fault("load inner outer main");
  return load() + 1;
}

NOINLINE static int outer(void) { return inner() + 1; }

int main(void) { return outer() + 1; }
