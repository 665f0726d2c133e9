// See raise/Jump.h.
#include "arch/Assembly.inc"

GNU_PROPERTY 0xc0000000, 1 // BTI

#define SP_AND_PC 16
#define FP 32
// A pair of registers, the first one's DWARF number and its offset.
#define CALLEE_SAVED(DO) \
  DO x19, x20, 19, 40; DO x21, x22, 21, 56; DO x23, x24, 23, 72; \
  DO x25, x26, 25, 88; DO x27, x28, 27, 104; DO d8, d9, 72, 120; \
  DO d10, d11, 74, 136; DO d12, d13, 76, 152; DO d14, d15, 78, 168

.macro STORE first, second, number, offset
  stp \first, \second, [x0, #\offset]
.endm
.macro DESCRIBE first, second, number, offset
  CFI_SAVED_AT \number, 0, \offset
  CFI_SAVED_AT (\number+1), 0, (\offset+8)
.endm
.macro LOAD first, second, number, offset
  ldp \first, \second, [x0, #\offset]
  .cfi_restore \first
  .cfi_restore \second
.endm

FUNCTION fpchain_push_handler, default
  bti c
  mov x1, sp
  stp x1, x30, [x0, #SP_AND_PC]
  str x29, [x0, #FP]
  CALLEE_SAVED(STORE)
  b fpchain_link_handler
END fpchain_push_handler

FUNCTION fpchain_jump_to_handler
  bti c
  ldp x1, x30, [x0, #SP_AND_PC]
  .cfi_def_cfa x1, 0
  CFI_SAVED_AT 29, 0, FP
  CALLEE_SAVED(DESCRIBE)
  ldr x29, [x0, #FP]
  .cfi_restore x29
  CALLEE_SAVED(LOAD)
  mov w0, #1
  mov sp, x1
  // Unlike br, this needs no landing pad.
  ret
END fpchain_jump_to_handler
