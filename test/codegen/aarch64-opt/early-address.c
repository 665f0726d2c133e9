// LLVM may fold the allocation into a spill, which comes after the address of a
// local is taken. Nothing is stored there yet, so the final check accepts it.
// RUN: fpchain-cc %{a64} -O2 -S %s -o - | FileCheck %s

typedef int vector __attribute__((vector_size(16)));
void fill(long *);

// CHECK:      sub x0, x29, #
// CHECK-NEXT: str q{{[0-9]+}}, [sp, #-32]!
// CHECK-NEXT: bl fill
vector scale(long x, vector by) {
  if (__builtin_expect(x & 64, 0)) {
    long local;
    fill(&local);
    x = local;
  }
  x *= x, x ^= x >> 7, x *= x, x ^= x >> 9;
  return by * (int)x;
}
