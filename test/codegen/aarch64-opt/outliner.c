// Outlined fragments keep the chain.
// DEFINE: %{cc} = fpchain-cc %{a64} -Oz -mllvm -verify-machineinstrs %s
// DEFINE: %{asm} = -S -o - | FileCheck %s --implicit-check-not=fence
// RUN: %{cc} %{asm} --check-prefixes=CHECK,ALL
// RUN: %{cc} --frames=calls %{asm} --check-prefixes=CHECK,CALLS

// DEFINE: %{none} = -S -o - | FileCheck %s --check-prefix=NONE
// RUN: %{cc} -mbranch-protection=pac-ret %{none}
// RUN: %{cc} -mbranch-protection=pac-ret+leaf --frames=calls %{none}
// RUN: %{cc} -fsanitize=shadow-call-stack -ffixed-x18 %{none}
// RUN: %{cc} -mllvm -machine-outliner-reruns=1 %{none}
// RUN: %{cc} -mllvm -fpchain-aarch64-optimize=false %{none}
// NONE-NOT: OUTLINED

// DEFINE: %{link} = %{oracle-a64} -fuse-ld=lld -Wl,-z,now -o %t
// RUN: %{cc} %{link} && %{oracle} plain=linked tables=exact libgcc=exact -- %t
// RUN: %{cc} %{link} --frames=calls -mbranch-protection=standard
// RUN: %{oracle} plain=unbroken tables=exact libgcc=exact -- %t
// RUN: %{cc} %{link} --frames=calls -mbranch-protection=bti
// RUN: llvm-nm %t | grep OUTLINED_FUNCTION
// RUN: %{oracle} plain=unbroken tables=exact libgcc=exact -- %t

#define OPAQUE __attribute__((noinline, weak))

OPAQUE int use(volatile int *p, int a, int b) { return p[5] + a + b; }

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define FILL(p) p[0] = 3, p[1] = 5, p[2] = 7, p[3] = 11, p[4] = 13, p[5] = 17
#define CALLER(name)                                                           \
  OPAQUE int name(volatile int *p) {                                           \
    FILL(p);                                                                   \
    return use(p, 1, 2) + __COUNTER__ + 1;                                     \
  }
#define WITH_LOCALS(name)                                                      \
  OPAQUE int name(void) {                                                      \
    volatile int cells[6];                                                     \
    FILL(cells);                                                               \
    return cells[1] + __COUNTER__;                                             \
  }
#define LEAF(name)                                                             \
  OPAQUE int name(volatile long *p) {                                          \
    FILL(p);                                                                   \
    return __COUNTER__;                                                        \
  }

// CHECK-LABEL: caller1:
// CHECK: mov x29, sp
// CHECK: bl [[FRAGMENT:OUTLINED_FUNCTION_[0-9]+]]
CALLER(caller1)
CALLER(caller2)
CALLER(caller3)

// A fragment's record would move sp from under these.
// CHECK-LABEL: with_locals1:
// CHECK-NOT: OUTLINED
// CHECK:     ret
WITH_LOCALS(with_locals1)
WITH_LOCALS(with_locals2)
WITH_LOCALS(with_locals3)

// Nothing is called from where no record is linked.
// CHECK-LABEL: leaf1:
// ALL:       bl OUTLINED
// CALLS-NOT: OUTLINED
// CHECK:     ret
LEAF(leaf1)
LEAF(leaf2)
LEAF(leaf3)

// CHECK:     [[FRAGMENT]]:
// ALL:       stp x29, x30, [sp, #-16]!
// ALL:       mov x29, sp
// ALL:       ldp x29, x30, [sp], #16
// CALLS-NOT: x29
// CHECK:     b use

int main(void) {
  volatile int cells[6];
  volatile long wide[6];
  int sum = caller1(cells) + caller2(cells) + caller3(cells) + with_locals1() +
            with_locals2() + with_locals3() + leaf1(wide) + leaf2(wide) +
            leaf3(wide);
  return sum != 3 * 21 + 3 * 5 + 36 || wide[5] != 17;
}
