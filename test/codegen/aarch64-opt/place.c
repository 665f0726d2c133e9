// Each piece of a frame is built only on the paths that need it.
// DEFINE: %{cc} = fpchain-cc %{a64} -O2 -mllvm -verify-machineinstrs -S %s -o -
// RUN: %{cc} | FileCheck %s --check-prefixes=CHECK,ALL
// RUN: %{cc} --frames=calls | FileCheck %s --check-prefixes=CHECK,CALLS
// RUN: %{cc} --frames=calls -mbranch-protection=standard -march=armv8.3-a \
// RUN:   | FileCheck %s --check-prefix=SIGNED
// RUN: %{cc} -ffixed-x15 -ffixed-x14 | FileCheck %s --check-prefix=KEPT
// KEPT-NOT: {{x1[45]}}

// These keep LLVM's frame, which addresses its saves from sp.
// DEFINE: %{whole} = FileCheck %s --check-prefix=WHOLE
// RUN: %{cc} -mllvm -fpchain-aarch64-optimize=false | %{whole}
// RUN: %{cc} -fsanitize=shadow-call-stack -ffixed-x18 | %{whole}
// RUN: %{cc} -mbranch-protection=pac-ret+pc | %{whole}
// RUN: %{cc} -mbranch-protection=pac-ret+leaf --frames=calls | %{whole}
// RUN: %{cc} -mspeculative-load-hardening | %{whole}
// RUN: %{cc} -fzero-call-used-regs=used | %{whole}
// WHOLE-NOT: x19, [x29
// WHOLE:     stp x20, x19, [sp
// WHOLE-NOT: x19, [x29

#define UNLIKELY(x) __builtin_expect(!!(x), 0)
long get(long);
void fill(long *);

// CHECK-LABEL: rare_call:
// ALL:        stp x29, x30, [sp, #-32]!
// CHECK-NOT:  stp
// CHECK:      tbnz x1, #63
// CHECK-NOT:  x19
// CHECK:      ret
// CALLS:      stp x29, x30, [sp, #-32]!
// CHECK:      stp x20, x19, [x29, #16]
// CHECK-NEXT: .cfi_offset w20, -16
// CHECK-NEXT: .cfi_offset w19, -8
// CHECK:      bl get
// CHECK:      ldp x20, x19, [x29, #16]
// CHECK:      ldp x29, x30, [sp], #32
// CHECK-NEXT: .cfi_def_cfa wsp, 0

// The entry needs a landing pad of its own once the signature has moved away.
// SIGNED-LABEL: rare_call:
// SIGNED:      {{bti c|hint #34}}
// SIGNED-NOT:  paciasp
// SIGNED:      ret{{$}}
// SIGNED:      paciasp
// SIGNED-NEXT: .cfi_negate_ra_state
// SIGNED-NEXT: stp x29, x30, [sp, #-32]!
// SIGNED:      retaa
long rare_call(long *p, long key) {
  if (UNLIKELY(key < 0))
    key += get(key);
  return p[key];
}

// CHECK-LABEL: rare_locals:
// CHECK-NOT:  sub sp
// CHECK:      ret
// CHECK:      sub sp, sp, #64
// CHECK:      bl fill
// CHECK:      mov sp, x29
// CHECK-NEXT: ldp x29, x30, [sp], #16
long rare_locals(long key) {
  if (UNLIKELY(key < 0)) {
    long array[8];
    fill(array);
    return array[1];
  }
  return key;
}

// Registers that are saved equally often share an instruction.
// CHECK-LABEL: pairs:
// CHECK:     stp x20, x19, [x29, #32]
// CHECK-NOT: x21
// CHECK:     ret
// CHECK:     stp x22, x21, [x29, #16]
long pairs(long a, long b) {
  long first = get(a) + b;
  if (UNLIKELY(first < 0)) {
    long x = get(1), y = get(2), z = get(3);
    return get(x) + x * y + z + a;
  }
  return first;
}

// The loop's values live in scratch registers until the call.
// CHECK-LABEL: freed:
// CHECK-NOT: {{[wx](19|20|21)}}
// CHECK:     ret
// CHECK:     bl get
long freed(long *p, long a, long b) {
  long sum = p[0] * a, product = p[1] * b;
  p[2] = sum, p[3] = product;
  if (UNLIKELY(sum == product))
    p[4] = get(1);
  return sum / product;
}

// A frame that saves a vector register stays whole.
// CHECK-LABEL: keeps_double:
// CHECK: str d8, [sp, #-32]!
double keeps_double(double x, long key) {
  if (UNLIKELY(key < 0))
    x *= (double)get(key);
  return x;
}
