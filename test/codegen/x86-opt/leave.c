// One leave replaces the add and the pop of rbp.
// RUN: fpchain-cc %{x64} -O2 -mllvm -verify-machineinstrs -Rpass=fpchain -S %s -o - 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=REMARK <%t
// REMARK: padding: leave frees the frame

long get(long);
void fill(long *);
void many(long *, long, long, long, long, long, long);

// Padding goes above the saved registers, which can then still be popped.
// CHECK-LABEL: padding:
// CHECK:      movq %rsp, %rbp
// CHECK-NEXT: .cfi_def_cfa_register %rbp
// CHECK-NEXT: pushq %rax
// CHECK-NEXT: pushq %rbx
// CHECK-NEXT: .cfi_offset %rbx, -32
// CHECK:      popq %rbx
// CHECK-NEXT: leave
// CHECK-NEXT: .cfi_def_cfa %rsp, 8
// CHECK-NEXT: retq
long padding(long a) { return get(a) + a; }

// Locals move up by whole units of their alignment, and so here not at all.
// CHECK-LABEL: locals:
// CHECK:      pushq %rbx
// CHECK-NEXT: .cfi_offset %rbx, -24
// CHECK-NEXT: subq $40, %rsp
// CHECK-NOT:  %rsp
// CHECK:      movq -8(%rbp), %rbx
// CHECK-NEXT: leave
long locals(long a) {
  long array[4];
  fill(array);
  return array[1] + a;
}

// CHECK-LABEL: raised:
// CHECK:      subq $32, %rsp
// CHECK-NEXT: pushq %r14
// CHECK-NEXT: .cfi_offset %r14, -56
// CHECK-NEXT: pushq %rbx
// CHECK:      leaq -32(%rbp), %rdi
// CHECK:      -24(%rbp)
// CHECK:      popq %rbx
// CHECK-NEXT: popq %r14
// CHECK-NEXT: leave
long raised(long a, long b) {
  long array[4];
  fill(array);
  return array[1] * a + b;
}

// An argument's displacement must stay, and could not be told from a local's.
// CHECK-LABEL: stack_argument:
// CHECK:      pushq %rbx
// CHECK:      subq $32, %rsp
// CHECK:      leaq -48(%rbp), %rdi
// CHECK:      16(%rbp)
long stack_argument(long a, long b, long c, long d, long e, long f, long g) {
  long array[4];
  fill(array);
  return array[1] * a + b + g;
}

// Outgoing arguments lie at rsp, where the saves would go.
// CHECK-LABEL: passes_on_stack:
// CHECK:      pushq %rbx
// CHECK:      subq ${{[0-9]+}}, %rsp
// CHECK:      leaq -48(%rbp), %rdi
long passes_on_stack(long a, long b) {
  long array[4];
  many(array, 1, 2, 3, 4, 5, 6);
  return array[1] * a + b;
}

// A slot beyond the red zone loses its rule when it is popped.
// CHECK-LABEL: deep:
// CHECK:      popq %rbx
// CHECK-NEXT: .cfi_restore %rbx
long deep(long a, long b) {
  long array[40];
  fill(array);
  return array[1] * a + b;
}

// CHECK-LABEL: nothing_to_free:
// CHECK-NOT: leave
// CHECK:     popq %rbp
long nothing_to_free(void) { return get(1) + 1; }
