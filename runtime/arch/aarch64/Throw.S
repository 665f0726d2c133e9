// See throw/Frame.h.
#include "arch/Assembly.inc"

GNU_PROPERTY 0xc0000000, 1 // BTI

#define FP 0
#define SP 8
#define PC 16
// A pair of registers, the first one's DWARF number and its offset in a Frame.
#define CALLEE_SAVED(DO) \
  DO x19, x20, 19, 24; DO x21, x22, 21, 40; DO x23, x24, 23, 56; \
  DO x25, x26, 25, 72; DO x27, x28, 27, 88; DO d8, d9, 72, 104; \
  DO d10, d11, 74, 120; DO d12, d13, 76, 136; DO d14, d15, 78, 152
#define ARGUMENTS 168

.macro STORE first, second, number, offset
  stp \first, \second, [sp, #\offset]
.endm
.macro DESCRIBE first, second, number, offset
  CFI_SAVED_AT \number, 2, \offset
  CFI_SAVED_AT (\number+1), 2, (\offset+8)
.endm
.macro LOAD first, second, number, offset
  ldp \first, \second, [x2, #\offset]
  .cfi_restore \first
  .cfi_restore \second
.endm

.macro STUB_BODY function
  bti c
  mov x16, x29
  stp x29, x30, [sp, #-16]!
  .cfi_def_cfa_offset 16
  .cfi_offset x29, -16
  .cfi_offset x30, -8
  mov x29, sp
  .cfi_def_cfa_register x29
  sub sp, sp, #ARGUMENTS + 24
  add x17, x29, #16
  stp x16, x17, [sp, #FP]
  str x30, [sp, #PC]
  CALLEE_SAVED(STORE)
  stp x0, x1, [sp, #ARGUMENTS]
  str x2, [sp, #ARGUMENTS + 16]
  mov x3, sp
  bl \function
  mov x16, x0
  ldp x0, x1, [sp, #ARGUMENTS]
  ldr x2, [sp, #ARGUMENTS + 16]
  mov sp, x29
  .cfi_def_cfa_register sp
  ldp x29, x30, [sp], #16
  .cfi_def_cfa_offset 0
  .cfi_restore x29
  .cfi_restore x30
  br x16
.endm

#include "throw/Stubs.inc"

FUNCTION __fpchain_land
  bti c
  ldp x5, x30, [x2, #SP]
  .cfi_def_cfa x5, 0
  CFI_SAVED_AT 29, 2, FP
  CALLEE_SAVED(DESCRIBE)
  CALLEE_SAVED(LOAD)
  ldr x29, [x2, #FP]
  .cfi_restore x29
  mov sp, x3
  // Unlike br, this needs no bti at the landing pad.
  ret x4
END __fpchain_land
