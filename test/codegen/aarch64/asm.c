// RUN: fpchain-cc %{a64} -O2 -S %s -o - 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WARN --implicit-check-not=warning: < %t
// RUN: not fpchain-cc %{a64} -O2 -S %s -o /dev/null -DBAD --asm-clobber=ignore 2>&1 \
// RUN:   | FileCheck %s --check-prefix=BAD

// WARN: warning: fpchain: 'bare' in the file-scope assembly {{.*}} call without a frame record in x29
__asm__("bare: str x30, [sp, #-16]!; bl leaf; ldr x30, [sp], #16; ret\n"
        "framed: stp x29, x30, [sp, #-16]!; mov x29, sp; bl leaf\n"
        "  ldp x29, x30, [sp], #16; ret");

// CHECK-LABEL: leaf:
// CHECK:       str x29, [sp, #-16]!
// CHECK-NEXT:  .cfi_escape 0x0f, 0x05, 0x8f, 0x00, 0x06, 0x23, 0x10
// CHECK:       mov x29, #1
// CHECK:       ldr x29, [sp], #16
// CHECK-NEXT:  .cfi_def_cfa w29, 16
void leaf(void) {
  // WARN: asm.c:[[@LINE+1]]:{{.*}} warning: fpchain: assembly in 'leaf' overwrites x29
  __asm__ volatile("mov x29, #1" ::: "x29");
}

void reads(void) {
  __asm__ volatile("ldr x0, [x29, #8]; cmp x29, x0" ::: "x0");
}

// WARN: warning: fpchain: assembly in 'walks' overwrites x29
__attribute__((naked)) void walks(void) { __asm__("ldr x0, [x29], #16; ret"); }

#ifdef BAD
void operand(void) {
  register long value __asm__("x29") = 1;
  // BAD: asm.c:[[@LINE+1]]:{{.*}} error: {{.*}} has an operand in x29
  __asm__ volatile("add x0, %0, #1" : : "r"(value) : "x0");
}

int jumps(void) {
  // BAD: asm.c:[[@LINE+1]]:{{.*}} error: {{.*}} clobbers x29 and may jump
  __asm__ goto("mov x29, #1; b %l0" : : : "x29" : out);
  return 0;
out:
  return 1;
}
#endif
