// See raise/Jump.h.
#include "arch/Assembly.inc"

#define SP 8
#define PC 12
// The register, its DWARF number and its offset in the handler.
#define CALLEE_SAVED(DO) \
  DO %ebp, 5, 16; DO %ebx, 3, 20; DO %esi, 6, 24; DO %edi, 7, 28

.macro STORE register, number, offset
  mov \register, \offset(%eax)
.endm
.macro DESCRIBE register, number, offset
  CFI_SAVED_AT \number, 0, \offset
.endm
.macro LOAD register, number, offset
  mov \offset(%eax), \register
  .cfi_restore \register
.endm

FUNCTION fpchain_push_handler, default
  mov 4(%esp), %eax
  CALLEE_SAVED(STORE)
  lea 4(%esp), %ecx
  mov %ecx, SP(%eax)
  mov (%esp), %ecx
  mov %ecx, PC(%eax)
  jmp fpchain_link_handler
END fpchain_push_handler

FUNCTION fpchain_jump_to_handler
  mov 4(%esp), %eax
  mov SP(%eax), %ecx
  mov PC(%eax), %edx
  .cfi_def_cfa %ecx, 0
  .cfi_register %eip, %edx
  CALLEE_SAVED(DESCRIBE)
  CALLEE_SAVED(LOAD)
  mov $1, %eax
  mov %ecx, %esp
  jmp *%edx
END fpchain_jump_to_handler
