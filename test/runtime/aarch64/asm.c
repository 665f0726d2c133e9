// x29 is whole again after assembly that clobbers it, and the unwind tables
// hold while the assembly runs.
//
// DEFINE: %{cc} = fpchain-cc %{a64} %{oracle-a64} -fuse-ld=lld %s -o %t
// RUN: %{cc} -O0 2>&1 | FileCheck %s --implicit-check-not=reserved
// RUN: %{oracle} tables=exact -- %t
// RUN: %{cc} -O2 --asm-clobber=ignore -Werror && %{oracle} tables=exact -- %t
// RUN: %{cc} -O2 --asm-clobber=ignore --frames=calls && %{oracle} tables=exact -- %t

#include "chain.h"

NOINLINE long borrow(long count) {
  long in = 40, out = 0, variable[count];
  int flag;
  variable[0] = 2;
  // CHECK: asm.c:[[@LINE+1]]:{{.*}} warning: fpchain: assembly in 'borrow' overwrites x29
  __asm__ volatile("ldr x29, %2; ldr x30, %3; add x29, x29, x30; str x29, %0;"
                   "cmp x29, #42"
                   : "=m"(out), "=@cceq"(flag)
                   : "m"(in), "m"(variable[0])
                   : "x29", "x30");
  chain_expect("borrow outer main");
  return out + flag;
}

NOINLINE int leaf(int x) {
  __asm__("mov w29, %w0; add %w0, w29, w29" : "+r"(x) : : "w29");
  return x;
}

NOINLINE void *frame(void) {
  register void *fp __asm__("x29");
  __asm__ volatile("" : "=r"(fp));
  return *(void **)fp;
}

NOINLINE void outer(long one) {
  chain_expect_value("borrow", borrow(one), 43);
  chain_expect_value("leaf", leaf((int)one), 2);
  chain_expect_value("frame", (long)frame(), (long)__builtin_frame_address(0));
  chain_expect("outer main");
}

int main(int argc, char **argv) {
  (void)argv;
  outer(argc);
  return 0;
}
