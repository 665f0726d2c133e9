// An offset from a register variable in rbp is no local's, and does not move.
// RUN: fpchain-cc %{x64} -O2 -S %s -o - | FileCheck %s
// RUN: fpchain-cc %{x64} -O2 %s -o %t && %t

register void **record __asm__("rbp");

__attribute__((noinline, weak)) void use(long *pointer) { (void)pointer; }

// CHECK-LABEL: return_address:
// CHECK:       movq 8(%rbp), %rax
__attribute__((noinline, weak)) void *return_address(long *a, long *b) {
  long local;
  use(&local);
  use(a);
  use(b);
  return record[1];
}

int main(void) {
  unsigned long distance = (char *)return_address(0, 0) - (char *)main;
  return distance > 64;
}
