// At -Os and -Oz registers are saved by pushes alone, and no block is copied.
// DEFINE: %{cc} = fpchain-cc %{x64} --frames=calls -mllvm -verify-machineinstrs -S %s -o -
// RUN: %{cc} -Os | FileCheck %s --implicit-check-not='movq {{%rbx|%r1[2-5]}}, {{.*}}(%r{{[sb]}}p)'
// RUN: %{cc} -Oz | FileCheck %s --check-prefix=ONCE --implicit-check-not='movq {{%rbx|%r1[2-5]}}, {{.*}}(%r{{[sb]}}p)'

#define UNLIKELY(x) __builtin_expect(!!(x), 0)
long get(long);

// At -Oz nothing is worth a second epilogue.
// ONCE-LABEL: rare_call:
// ONCE:       popq %rbp
// ONCE-NOT:   popq %rbp
// ONCE-LABEL: rare_registers:

// CHECK-LABEL: rare_call:
// CHECK-NOT: pushq
// CHECK:     {{js|jns}}
// CHECK:     retq
// CHECK:     pushq %rbp
// CHECK:     pushq %rbx
// CHECK:     callq get
// CHECK:     popq %rbp
// CHECK-NOT: retq
long rare_call(long *p, long key) {
  if (UNLIKELY(key < 0))
    key += get(key);
  return p[key];
}

// CHECK-LABEL: rare_registers:
// CHECK:     pushq %r15
// CHECK:     callq get
// CHECK:     {{js|jns}}
long rare_registers(long a) {
  long first = get(a);
  if (UNLIKELY(first < 0)) {
    long x = get(1), y = get(2), z = get(3);
    return get(x) + x * y + z + a;
  }
  return first;
}

// A constant that is pushed and popped needs the record for its unwind rule.
// ONCE-LABEL: constant:
// ONCE:       pushq %rbp
// ONCE:       pushq $5
long constant(long a, long b) {
  if (a)
    return get(get(b)) + 1;
  return get(5);
}
