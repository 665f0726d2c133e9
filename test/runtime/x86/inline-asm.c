// Assembly that borrows the frame register computes the right result, and the
// unwind tables stay exact while it runs.
//
// DEFINE: %{check} = -Wno-inline-asm -Wl,-z,now %s -o %t && %{oracle} tables=exact -- %t
// RUN: fpchain-cc %{x64} %{oracle-x64} -O0 %{check}
// RUN: fpchain-cc %{x64} %{oracle-x64} -O2 %{check}
// RUN: fpchain-cc %{x64} %{oracle-x64} -O2 --frames=calls %{check}
// RUN: fpchain-cc %{i386} %{oracle-i386} -O2 %{check}

#include "chain.h"

static volatile int three = 3;

NOINLINE int red_zone(int x) {
  volatile int kept[4] = {x, x, x, x};
  __asm__ volatile("mov $9, %%ebp" : : : "ebp");
  return kept[0] + kept[1] + kept[2] + kept[3];
}

NOINLINE int memory_operands(int x) {
  _Alignas(64) int aligned = x;
  int result, is_zero;
  __asm__("mov %2, %%ebp; add %3, %%ebp; mov %%ebp, %0; xor %%ebp, %%ebp"
          : "=m"(result), "=@ccz"(is_zero)
          : "m"(aligned), "rm"(x + 1)
          : "ebp");
  return result + is_zero;
}

NOINLINE int frame_address(void) {
  __asm__ volatile("mov $9, %%ebp" : : : "ebp");
  void **record = __builtin_frame_address(0);
  chain_expect("frame_address main");
  return record[1] == __builtin_return_address(0);
}

int main(void) {
  chain_expect_value("red zone", red_zone(three), 12);
  chain_expect_value("memory", memory_operands(three), 8);
  chain_expect_value("frame address", frame_address(), 1);
}
