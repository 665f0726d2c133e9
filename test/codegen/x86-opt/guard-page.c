// With -fstack-clash-protection, the slots of saves that are not made yet do
// not carry an allocation over a guard page.
// RUN: fpchain-cc %{x64} -O2 -fstack-clash-protection -S %s -o - | FileCheck %s
// RUN: fpchain-cc %{x64} -O2 -S %s -o - | FileCheck %s --check-prefix=PLAIN

void fill(char *);
long get(void);

// CHECK-COUNT-6: pushq
// CHECK-NEXT:    subq $40{{[0-8][0-9]}}, %rsp
// PLAIN:         subq $41{{[0-9][0-9]}}, %rsp
long nearly_a_page(void) {
  char array[4070];
  fill(array);
  if (__builtin_expect(!array[0], 1))
    return 0;
  long a = get(), b = get(), c = get(), d = get(), e = get();
  get();
  return (((a ^ get()) * b ^ c) * d) ^ e;
}
