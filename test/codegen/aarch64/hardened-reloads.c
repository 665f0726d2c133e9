// Speculative load hardening masks each register that an epilogue reloads. The
// return address is still there afterwards, and its slot is free.
// DEFINE: %{cc} = fpchain-cc %{a64} -O2 --frames=reserve -mspeculative-load-hardening
// RUN: %{cc} %{oracle-a64} -fuse-ld=lld -Wl,-z,now %s -o %t
// RUN: %{oracle} tables=exact -- %t
// RUN: %{cc} -S %s -o - | FileCheck %s

__attribute__((noinline, weak)) long get(long a) { return a; }

// CHECK-LABEL: twice:
// CHECK:       .cfi_restore w30
// CHECK-NOT:   .cfi_offset
// CHECK:       ret
__attribute__((noinline, weak)) long twice(long a) { return get(a) + a; }

int main(void) { return twice(1) != 2; }
