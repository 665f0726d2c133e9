// The frame register is whole again after assembly that clobbers it, and the
// unwind tables hold while the assembly runs.
//
// DEFINE: %{cc} = fpchain-cc %{checked} %s -o %t
// DEFINE: %{quiet} = --asm-clobber=ignore -Werror
// DEFINE: %{step} = %{oracle} tables=exact -- %t
// RUN: %{cc} %{arm} -O0 2>&1 | FileCheck %s --implicit-check-not=reserved
// RUN: %{step}
// RUN: %{cc} %{quiet} %{thumb} -O2 --frames=reserve && %{step}
// RUN: %{cc} %{quiet} %{arm} -O2 --arm-record=r7 && %{step}
// RUN: %{cc} %{quiet} %{thumb} -O2 --arm-record=r7 && %{step}
// RUN: %{cc} %{quiet} %{thumb1} -O2 --arm-record=aapcs && %{step}
// RUN: %{cc} %{quiet} %{thumb1} -O2 --arm-record=r7 && %{step}

#include "chain.h"

// Whichever of the two is the frame register, the other is an ordinary one.
#define BORROW(sum, a, b)                                                      \
  __asm__ volatile("ldr r7, %1; mov r11, r7; ldr r7, %2; add r7, r11;"         \
                   "mov %0, r7"                                                \
                   : "=r"(sum)                                                 \
                   : "m"(a), "m"(b)                                            \
                   : "r7", "r11", "cc")

NOINLINE int fixed(int a) {
  int b = 2, sum;
  // CHECK: asm.c:[[@LINE+1]]:{{.*}} warning: fpchain: assembly in 'fixed' overwrites r11
  BORROW(sum, a, b);
  chain_expect("fixed dynamic");
  return sum + a;
}

NOINLINE int dynamic(int count, int b, int c, int d, int on_stack) {
  int variable[count], sum;
  variable[0] = fixed(b);
  BORROW(sum, variable[0], on_stack);
  chain_expect("dynamic main");
  return sum + variable[0] + c + d + on_stack;
}

int main(int argc, char **argv) {
  chain_expect_value("sum", dynamic(argc, 10, 20, 30, 40), 174);
  return 0;
}
