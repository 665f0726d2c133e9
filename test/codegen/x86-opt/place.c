// Each piece of the frame is built only on the paths that need it.
// RUN: fpchain-cc %{x64} -O2 -fPIC -mllvm -verify-machineinstrs -S %s -o - | FileCheck %s --check-prefixes=CHECK,ALL
// RUN: fpchain-cc %{x64} -O2 -fPIC -mllvm -verify-machineinstrs -S %s -o - --frames=calls -Rpass=fpchain 2>%t \
// RUN:   | FileCheck %s --check-prefixes=CHECK,CALLS
// RUN: FileCheck %s --check-prefix=REMARK <%t

long get(long);
void fill(long *);
_Noreturn void fail(void);
#define UNLIKELY(x) __builtin_expect(!!(x), 0)

// The slow path rejoins the fast one, and both values live across its call.
// REMARK-DAG: rare_call: paths that make no call use scratch registers in place of: rbx, r14
// REMARK-DAG: rare_call: saved only on the paths that use them: rbx, r14
// REMARK-DAG: rare_call: the record is linked only on the paths that call
// CHECK-LABEL: rare_call:
// ALL:        movq %rsp, %rbp
// CALLS-NOT:  %rbp
// CHECK-NOT:  {{%rbx|%r14}}
// CHECK:      jne [[JOIN:.LBB0_[0-9]+]]
// CALLS:      movq %rsp, %rbp
// CHECK:      pushq %r14
// CHECK:      pushq %rbx
// CHECK:      callq get
// CHECK:      popq %rbx
// CHECK:      popq %r14
// CALLS:      popq %rbp
// CHECK:      [[JOIN]]:
// CHECK-NOT:  {{%rbx|%r14}}
// CHECK:      retq
void rare_call(long *p, long *q) {
  if (!p[0])
    get(1);
  p[1] = p[2] * q[1];
  q[2] = p[3] * q[4];
}

// Registers are saved in the red zone, and the record waits for the call.
// CHECK-LABEL: saves_without_record:
// CALLS-NOT:  %rbp
// CALLS:      movq %rbx, -16(%rsp)
// CALLS-NEXT: .cfi_offset %rbx, -24
// CALLS:      cmpxchg16b
// CALLS:      movq -16(%rsp), %rbx
// CALLS-NOT:  %rbp
// CALLS:      retq
// CALLS:      movq %rsp, %rbp
// CALLS:      subq $16, %rsp
// CALLS:      callq fail
__attribute__((target("cx16"))) void saves_without_record(__int128 *p) {
  if (!__sync_bool_compare_and_swap(p, 1, 2))
    fail();
}

// They stay described there after the record is gone again.
// CHECK-LABEL: saved_past_record:
// CALLS:      callq get
// CALLS:      .cfi_restore %rbp
// CALLS-NEXT: jmp
__attribute__((target("cx16"))) void saved_past_record(__int128 *p) {
  if (UNLIKELY(!__sync_bool_compare_and_swap(p, 1, 2)))
    get(1);
  __sync_bool_compare_and_swap(p, 3, 4);
}

// The local is read through a pointer, long after the call that filled it.
// CHECK-LABEL: escaped_local:
// CHECK:      subq $320, %rsp
// CHECK-NOT:  {{leave|%rsp}}
// CHECK:      imulq 32(%r{{[a-z0-9]+}})
// CHECK-NEXT: leave
// CHECK:      callq fill
// CHECK-NEXT: jmp
extern long *volatile escaped;
long escaped_local(long a) {
  long array[40];
  if (UNLIKELY(a))
    fill(array);
  long *p = escaped;
  return p[0] * p[1] * p[2] * p[3] * p[4];
}

// Only one case of a jump table pays for the frame.
// CHECK-LABEL: jump_table:
// CHECK-NOT:  pushq %rbx
// CHECK:      jmpq *%r
// CHECK:      pushq %rbx
// CHECK:      callq get
long jump_table(long *p, int kind) {
  switch (kind) {
  case 0:
    return p[1] + 3;
  case 1:
    return p[2] * p[0];
  case 2:
    return p[3] ^ 5;
  case 3:
    return get(p[1]) + p[4];
  case 4:
    return -p[5];
  default:
    return 0;
  }
}

// A call that runs on every turn of a loop does not build a frame each time.
// CHECK-LABEL: hot_loop:
// CHECK:      movq %rsp, %rbp
// CHECK:      Inner Loop Header
// CHECK-NOT:  {{push|pop|leave}}
// CHECK:      callq get
// CHECK-NOT:  {{push|pop|leave}}
// CHECK:      j{{[a-z]+}} .LBB
long hot_loop(long n) {
  long sum = 0;
  while (n--)
    sum += get(n);
  return sum;
}

// The call of __tls_get_addr is hidden in a pseudo-instruction.
// CHECK-LABEL: thread_local_address:
// CALLS:      je
// CHECK:      movq %rsp, %rbp
// CHECK:      callq __tls_get_addr
extern _Thread_local long mine;
long thread_local_address(long *p) {
  if (!p)
    return 0;
  return *p = mine;
}
