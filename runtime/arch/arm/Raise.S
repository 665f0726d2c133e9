// See raise/Jump.h. The same code serves ARM and Thumb-2 in every layout, since r7
// and r11 are both among the registers that one instruction loads.
#include "arch/Assembly.inc"

  .syntax unified

#define SP 8
#define PC 12
#define CORE 16 // r4 to r11
#define VFP 48  // d8 to d15

FUNCTION fpchain_push_handler, default
  .fnstart
  mov r1, sp
  str r1, [r0, #SP]
  str lr, [r0, #PC]
  add r1, r0, #CORE
  stm r1, {r4-r11}
  add r1, r0, #VFP
  vstm r1, {d8-d15}
  b fpchain_link_handler
  .fnend
END fpchain_push_handler

FUNCTION fpchain_jump_to_handler
  .fnstart
  .cantunwind
  add r2, r0, #VFP
  vldm r2, {d8-d15}
  add r2, r0, #CORE
  ldr r1, [r0, #SP]
  ldr lr, [r0, #PC]
  .cfi_def_cfa r1, 0
  .irp number, 4, 5, 6, 7, 8, 9, 10, 11
  CFI_SAVED_AT \number, 2, (4*(\number-4))
  .endr
  ldm r2, {r4-r11}
  .irp number, 4, 5, 6, 7, 8, 9, 10, 11
  .cfi_restore \number
  .endr
  mov r0, #1
  mov sp, r1
  bx lr
  .fnend
END fpchain_jump_to_handler
