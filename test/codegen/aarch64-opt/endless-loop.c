// A local whose address has escaped stays allocated while a loop runs.
// DEFINE: %{cc} = fpchain-cc %{a64} -O2 %S/../x86-opt/endless-loop.c
// RUN: %{cc} -S -o - | FileCheck %s
// RUN: %{cc} -o %t && %{run-a64} %t && %{run-a64} %t search
// RUN: %{cc} --frames=calls -o %t && %{run-a64} %t && %{run-a64} %t search

// CHECK-LABEL: idle:
// CHECK:       sub sp, sp,
// CHECK-NOT:   mov sp, x29
// CHECK:       .cfi_endproc
