// What the runtime's assembly files share.

  .cfi_sections .eh_frame
#ifdef __thumb__
  .thumb
#endif

// A function that is hidden unless its visibility is `default`.
.macro FUNCTION name, visibility=hidden
  .section .text.\name,"ax",%progbits
  .p2align 4
  .globl \name
  .ifc \visibility,hidden
  .hidden \name
  .endif
  .type \name,%function
\name:
  .cfi_startproc
.endm

.macro END name
  .cfi_endproc
  .size \name, . - \name
.endm

#ifdef __i386__
.macro SAVE register
  push \register
  .cfi_adjust_cfa_offset 4
  .cfi_rel_offset \register, 0
.endm

.macro RESTORE register
  pop \register
  .cfi_adjust_cfa_offset -4
  .cfi_restore \register
.endm
#endif

// Says that a register is saved at an offset below 8192 from another. Both are
// DWARF numbers, the base below 32. This is DW_CFA_expression with DW_OP_breg.
.macro CFI_SAVED_AT register, base, offset
  .cfi_escape 0x10, \register, 3, 0x70 + \base, (\offset) & 0x7f | 0x80, (\offset) >> 7
.endm

// A linker keeps a control-flow protection feature only if all objects have it.
.macro GNU_PROPERTY type, features
  .section .note.gnu.property,"a",%note
  .p2align 3
  .long 4, 16, 5 // NT_GNU_PROPERTY_TYPE_0
  .asciz "GNU"
  .long \type, 4, \features, 0
.endm

  .section .note.GNU-stack,"",%progbits
