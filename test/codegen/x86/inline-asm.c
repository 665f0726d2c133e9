// Assembly that loses the chain gets a warning at its line.
//
// DEFINE: %{cc} = clang -fplugin=%{plugin} -fpass-plugin=%{plugin} %{x64} -O2 -S %s -o %t.s
// RUN: %{cc} 2>&1 | FileCheck %s --check-prefix=SAYS -DKIND=warning --implicit-check-not=warning:
// RUN: FileCheck %s < %t.s
// RUN: not %{cc} -mllvm -fpchain-asm=error 2>&1 | FileCheck %s --check-prefix=SAYS -DKIND=error
// RUN: not %{cc} -Werror=inline-asm 2>&1 | FileCheck %s --check-prefix=SAYS -DKIND=error
// RUN: %{cc} -Werror -mllvm -fpchain-asm=ignore
// RUN: %{cc} -Werror -Wno-inline-asm
// RUN: not %{cc} -DREFUSED -Wno-inline-asm 2>&1 | FileCheck %s --check-prefix=REFUSED --implicit-check-not=error:

// SAYS: [[KIND]]: fpchain: 'frameless' in the file-scope assembly of {{.*}}inline-asm.c makes a call without a frame record in rbp
__asm__("frameless: push %rax\n"
        "1: call abort # mov %rax, %rbp\n"
        "framed: push %rbp; mov %rsp, %rbp; call abort; leave; ret\n"
        "leaf: mov %rbp, %rax /* call abort */; ret");

// CHECK-LABEL: declared:
// CHECK:       {{subq .*, %rsp|pushq %rax}}
// CHECK:       leaq -{{[0-9]+}}(%rbp), [[ADDRESS:%r[a-z]+]]
// CHECK:       pushq %rbp
// CHECK:       .cfi_escape 0x0f, 0x05, 0x77, 0x08, 0x06, 0x23, 0x10
// CHECK:       addq %rbp, ([[ADDRESS]])
// CHECK:       popq %rbp
// CHECK-NEXT:  .cfi_def_cfa %rbp, 16
long declared(long x) {
  // SAYS: inline-asm.c:[[#@LINE+1]]:{{[0-9]+}}: [[KIND]]: fpchain: assembly in 'declared' overwrites rbp, so the frame chain is lost while it runs
  __asm__("mov $1, %%ebp; addq %%rbp, %0" : "+m"(x) : : "rbp", "cc");
  return x;
}

void undeclared(void) {
  // SAYS: inline-asm.c:[[#@LINE+1]]:{{.*}} assembly in 'undeclared' overwrites rbp
  __asm__("xchg %%rbp, %%rax; nop; xchg %%rbp, %%rax" : : : "rax");
}

__attribute__((naked)) void stub(void) {
  // SAYS: inline-asm.c:[[#@LINE+1]]:{{.*}} assembly in 'stub' makes a call without a frame record in rbp
  __asm__("push %rax; call abort");
}

__attribute__((naked)) void good_stub(void) {
  __asm__("push %rbp; mov %rsp, %rbp");
  __asm__("call abort");
}

// CHECK-LABEL: reads:
// CHECK:       movq %rbp, %rax
void *reads(void) {
  register void *frame __asm__("rbp");
  __asm__("" : "=r"(frame));
  return frame;
}

#ifdef REFUSED
void operand(long x) {
  register long pinned __asm__("rbp") = x;
  // REFUSED: inline-asm.c:[[#@LINE+1]]:{{.*}} error: fpchain: assembly in 'operand' has an operand in rbp
  __asm__ volatile("nop" : : "r"(pinned));
}

int jumps(void) {
  // REFUSED: inline-asm.c:[[#@LINE+1]]:{{.*}} error: fpchain: assembly in 'jumps' clobbers rbp and may jump or unwind
  __asm__ goto("jmp %l0" : : : "rbp" : out);
  return 0;
out:
  return 1;
}
#endif
