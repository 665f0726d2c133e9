// A return that also checks the signature must not leave the table signed for a
// path that has no frame.
// DEFINE: %{cc} = fpchain-cc %{a64} -O2 --frames=reserve -march=armv8.3-a -mbranch-protection=pac-ret
// RUN: %{cc} %{oracle-a64} -fuse-ld=lld -Wl,-z,now %s -o %t
// RUN: %{oracle} libgcc=exact -- %t
// RUN: %{cc} -S %s -o - | FileCheck %s

__attribute__((noinline, weak)) long get(long a) { return a; }

// CHECK-LABEL: half:
// CHECK:       retaa
// CHECK-NOT:   {{^[[:space:]]+[a-z]}}
// CHECK:       .cfi_negate_ra_state
// CHECK:       b get
__attribute__((noinline, weak)) long half(long a) {
  if (__builtin_expect(a, 0))
    return get(a);
  return get(a) + 1;
}

int main(void) { return half(0) + half(1) != 2; }
