// See throw/Frame.h.
#include "arch/Assembly.inc"

// With a shadow stack, every throw is passed on.
GNU_PROPERTY 0xc0000002, 3 // IBT and SHSTK

#define FP 0
#define SP 8
#define PC 16
// The register, its DWARF number and its offset in a Frame.
#define CALLEE_SAVED(DO) \
  DO %rbx, 3, 24; DO %r12, 12, 32; DO %r13, 13, 40; DO %r14, 14, 48; \
  DO %r15, 15, 56
#define ARGUMENTS 64

.macro STORE register, number, offset
  mov \register, \offset(%rsp)
.endm
.macro DESCRIBE register, number, offset
  CFI_SAVED_AT \number, 5, \offset
.endm
.macro LOAD register, number, offset
  mov \offset(%rdi), \register
  .cfi_restore \register
.endm

.macro STUB_BODY function
  endbr64
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  sub $(ARGUMENTS + 32), %rsp
  mov (%rbp), %rax
  mov %rax, FP(%rsp)
  lea 16(%rbp), %rax
  mov %rax, SP(%rsp)
  mov 8(%rbp), %rax
  mov %rax, PC(%rsp)
  CALLEE_SAVED(STORE)
  mov %rdi, ARGUMENTS(%rsp)
  mov %rsi, ARGUMENTS + 8(%rsp)
  mov %rdx, ARGUMENTS + 16(%rsp)
  mov %rsp, %rcx
  call \function
  mov ARGUMENTS(%rsp), %rdi
  mov ARGUMENTS + 8(%rsp), %rsi
  mov ARGUMENTS + 16(%rsp), %rdx
  leave
  .cfi_def_cfa %rsp, 8
  .cfi_restore %rbp
  jmp *%rax
.endm

#include "throw/Stubs.inc"

FUNCTION __fpchain_land
  mov %rdi, %rax
  mov %rdx, %rdi
  mov %rsi, %rdx
  mov SP(%rdi), %rsi
  mov PC(%rdi), %r9
  .cfi_def_cfa %rsi, 0
  .cfi_register %rip, %r9
  DESCRIBE %rbp, 6, FP
  CALLEE_SAVED(DESCRIBE)
  CALLEE_SAVED(LOAD)
  LOAD %rbp, 6, FP
  mov %rcx, %rsp
  jmp *%r8
END __fpchain_land
