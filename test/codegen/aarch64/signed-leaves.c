// A path with no frame must not leave the table unsigned for those after it.
// RUN: fpchain-cc %{a64} -O2 --frames=calls -mbranch-protection=pac-ret+leaf \
// RUN:   %{oracle-a64} -fuse-ld=lld -Wl,-z,now %s -o %t
// RUN: %{oracle} libgcc=exact -- %t
// RUN: fpchain-cc %{a64} -O2 --frames=calls -mbranch-protection=pac-ret+leaf -S %s -o - | FileCheck %s

__attribute__((noinline, weak)) long get(long a) { return a; }

// CHECK-LABEL: half:
// CHECK-NOT:   ret
// CHECK:       stp x29, x30
__attribute__((noinline, weak)) long half(long a) {
  if (a)
    return a * 3;
  return get(a) + 1;
}

int main(void) { return half(0) + half(1) != 4; }
