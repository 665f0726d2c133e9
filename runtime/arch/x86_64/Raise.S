// See raise/Jump.h.
#include "arch/Assembly.inc"

// Not SHSTK: a raise does not pop the shadow stack.
GNU_PROPERTY 0xc0000002, 1 // IBT

#define SP 16
#define PC 24
// The register, its DWARF number and its offset in the handler.
#define CALLEE_SAVED(DO) \
  DO %rbp, 6, 32; DO %rbx, 3, 40; DO %r12, 12, 48; DO %r13, 13, 56; \
  DO %r14, 14, 64; DO %r15, 15, 72

.macro STORE register, number, offset
  mov \register, \offset(%rdi)
.endm
.macro DESCRIBE register, number, offset
  CFI_SAVED_AT \number, 5, \offset
.endm
.macro LOAD register, number, offset
  mov \offset(%rdi), \register
  .cfi_restore \register
.endm

FUNCTION fpchain_push_handler, default
  endbr64
  CALLEE_SAVED(STORE)
  lea 8(%rsp), %rax
  mov %rax, SP(%rdi)
  mov (%rsp), %rax
  mov %rax, PC(%rdi)
  jmp fpchain_link_handler
END fpchain_push_handler

FUNCTION fpchain_jump_to_handler
  mov SP(%rdi), %rcx
  mov PC(%rdi), %rdx
  .cfi_def_cfa %rcx, 0
  .cfi_register %rip, %rdx
  CALLEE_SAVED(DESCRIBE)
  CALLEE_SAVED(LOAD)
  mov $1, %eax
  mov %rcx, %rsp
  jmp *%rdx
END fpchain_jump_to_handler
