// One leave replaces the add and the pop of rbp.
// RUN: fpchain-cc %{x64} -O2 -mllvm -verify-machineinstrs -Rpass=fpchain -S %s -o - 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=REMARK <%t
// REMARK: padding: leave frees the frame

long get(long);
void fill(long *);

// Padding goes above the saved registers, which can then still be popped.
// CHECK-LABEL: padding:
// CHECK:      movq %rsp, %rbp
// CHECK-NEXT: .cfi_def_cfa_register %rbp
// CHECK-NEXT: pushq %rax
// CHECK-NEXT: pushq %rbx
// CHECK-NEXT: .cfi_offset %rbx, -32
// CHECK:      popq %rbx
// CHECK-NEXT: .cfi_restore %rbx
// CHECK-NEXT: leave
// CHECK-NEXT: .cfi_def_cfa %rsp, 8
// CHECK-NEXT: .cfi_restore %rbp
// CHECK-NEXT: retq
long padding(long a) { return get(a) + a; }

// CHECK-LABEL: locals:
// CHECK:      pushq %rbx
// CHECK-NEXT: .cfi_offset %rbx, -24
// CHECK-NEXT: subq $40, %rsp
// CHECK-NOT:  %rsp
// CHECK:      movq -8(%rbp), %rbx
// CHECK-NEXT: .cfi_restore %rbx
// CHECK-NEXT: leave
long locals(long a) {
  long array[4];
  fill(array);
  return array[1] + a;
}

// CHECK-LABEL: nothing_to_free:
// CHECK-NOT: leave
// CHECK:     popq %rbp
long nothing_to_free(void) { return get(1) + 1; }
