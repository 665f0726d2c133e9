// A register that is saved on some paths only is no spare on the others, even on
// those that never return. These processors turn on a pass that looks for spares.
// DEFINE: %{cxx} = fpchain-c++ %{x64} -O2 -mllvm -verify-machineinstrs %s
// RUN: %{cxx} -mtune=znver3 -S -o - | FileCheck %s
// RUN: %{cxx} -mtune=znver3 -o %t && %t
// RUN: %{cxx} -mtune=slm --frames=calls -o %t && %t

// With rbx back on LLVM's list of saved registers, the final check refuses it.
// RUN: clang++ -O2 -mtune=znver3 -S -emit-llvm %s -o - \
// RUN:   | %{llc} -relocation-model=pic -stop-after=prologepilog \
// RUN:   | sed "/^name: *dead_end/,/^body/s/callee-saved-register: ''/callee-saved-register: '\$rbx'/" \
// RUN:   | not %{llc} -x mir -relocation-model=pic -start-before=machine-latecleanup 2>&1 >/dev/null \
// RUN:   | FileCheck %s --check-prefix=REFUSED
// REFUSED: 'dead_end' fails the frame optimizer's final check: the caller's rbx is lost
// REFUSED-SAME: `-mllvm -fpchain-x86-optimize=false` turns the optimizer off

#define OPAQUE extern "C" [[gnu::noinline, gnu::weak]]
long in[16], out[16];

OPAQUE long same(long x) { return x; }
OPAQUE [[noreturn]] void quit(long, long, long, long, long, long) { throw 1; }
OPAQUE void maybe_quit(long, long, long, long, long, long) { throw 2; }

// With six arguments to keep, the products have few scratch registers.
#define PRODUCTS                                                               \
  long k = in[0] * in[1];                                                      \
  out[1] = in[2] * a * k, out[4] = in[5] * b * k;                              \
  out[7] = in[8] * c * k, out[10] = in[11] * d * k

// CHECK-LABEL: dead_end:
// CHECK:      pushq %rbx
// CHECK:      .cfi_restore %rbx
// CHECK-NOT:  %{{[re]bx$}}
// CHECK:      callq quit
OPAQUE long dead_end(long a, long b, long c, long d, long e, long f) {
  if (__builtin_expect(a < 0, 0)) {
    PRODUCTS;
    quit(a, b, c, d, e, f);
  }
  if (!a)
    return 0;
  long kept = same(a);
  return same(same(kept)) + kept;
}

OPAQUE long endless(long a, long b, long c, long d, long e, long f) {
  if (__builtin_expect(a < 0, 0)) {
    PRODUCTS;
    maybe_quit(a, b, c, d, e, f);
    for (;;)
      maybe_quit(0, 0, 0, 0, 0, 0);
  }
  if (!a)
    return 0;
  long kept = same(a);
  return same(same(kept)) + kept;
}

int main() {
  static decltype(&dead_end) functions[] = {dead_end, endless};
  for (auto *function : functions) {
    register long rbx asm("rbx") = 12345;
    asm volatile("" : "+r"(rbx));
    try {
      function(-1, 2, 3, 4, 5, 6);
    } catch (int) {
    }
    asm volatile("" : "+r"(rbx));
    if (rbx != 12345)
      return 1;
  }
}
