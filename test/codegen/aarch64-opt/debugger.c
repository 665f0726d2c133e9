// gdb finds variables on the stack, whether or not the record is linked.
// DEFINE: %{cc} = fpchain-cc %{a64} -O2 -g -static -fuse-ld=lld %s -o program
// DEFINE: %{debug} = rm -f stub && { timeout 120 qemu-aarch64 -g stub program & } && \
// DEFINE:   timeout 120 sh -c 'until test -S stub; do sleep 0.1; done' && \
// DEFINE:   gdb-multiarch -q -nx -batch -ex 'target remote stub' -ex 'break *rare_call' \
// DEFINE:   -ex 'break get' -ex continue -ex 'stepi 3' -ex 'print on_stack' -ex continue \
// DEFINE:   -ex up -ex 'print on_stack' -ex 'print array[1]' -ex kill program | FileCheck %s
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %{cc} && %{debug}
// RUN: %{cc} --frames=calls && %{debug}
// CHECK: $1 = 99
// CHECK: $2 = 99
// CHECK: $3 = 77

#define OPAQUE __attribute__((noinline, weak))
volatile long sink;

OPAQUE long get(volatile void *p) { return p != 0; }

OPAQUE long rare_call(long rare, long b, long c, long d, long e, long f, long g,
                      long h, long on_stack) {
  sink = b, sink = c, sink = d, sink = e, sink = f, sink = g, sink = h;
  if (__builtin_expect(rare, 0)) {
    volatile long array[8];
    array[rare] = 77;
    return get(array) + on_stack;
  }
  return sink;
}

int main(void) { return (int)rare_call(1, 2, 3, 4, 5, 6, 7, 8, 99); }
