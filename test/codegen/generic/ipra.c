// Interprocedural register allocation narrows what a call preserves, but never
// takes the frame register from it.
//
// DEFINE: %{cc} = fpchain-cc -O2 -mllvm -enable-ipra -mllvm -verify-machineinstrs %s
// RUN: %{cc} %{x64} -S -o - | FileCheck %s -DFP=rbp
// RUN: %{cc} %{x64} --frames=calls -S -o - | FileCheck %s -DFP=rbp
// RUN: %{cc} %{i386} --frames=reserve -S -o - | FileCheck %s -DFP=ebp
// RUN: %{cc} %{a64} -S -o - | FileCheck %s -DFP=29 --check-prefix=SAVES
// RUN: %{cc} %{thumb} -S -o - | FileCheck %s -DFP=11 --check-prefix=SAVES
// RUN: %{cc} %{x64} -DRUN %{oracle-x64} -o %t && %t
// RUN: %{cc} %{i386} -DRUN %{oracle-i386} --frames=calls -o %t && %{run-i386} %t
#ifdef RUN
#include "chain.h"
#else
#define chain_expect(names) __asm__ volatile("")
#endif

#if defined(__x86_64__) || defined(__i386__)
#define FRAME_REGISTER "ebp"
#elif defined(__aarch64__)
#define FRAME_REGISTER "fp"
#else
#define FRAME_REGISTER "r11"
#endif

__attribute__((noinline)) static int scale(int x) { return x * 5; }

// Stock LLVM would let this one save nothing.
// CHECK-LABEL: {{^}}opts_out:
// CHECK:       push{{.}} %[[FP]]
// CHECK:       #APP
// SAVES-LABEL: {{^}}opts_out:
// SAVES-NOT:   APP
// SAVES:       {{(st[rp]|push).*[xr]}}[[FP]]
// SAVES:       APP
__attribute__((noinline, not_tail_called,
               annotate("fpchain-frames=off"))) static int
opts_out(int x) {
  __asm__ volatile("" : "+r"(x) : : FRAME_REGISTER);
  return x + 1;
}

__attribute__((noinline)) static int both(int x) {
  int sum = scale(x) + opts_out(x);
  chain_expect("both main");
  return sum;
}

int main(int argc, char **argv) { return both(argc) + argc != 8; }
