// ARM and Thumb-2 in any layout. A system call takes its number in r7, so that
// layout's chain is lost for its duration; the unwind table still holds.
#include "arch/Assembly.inc"

  .syntax unified
FUNCTION fpchain_system_call
  push {r4, r5, r7}
  .cfi_def_cfa_offset 12
  .cfi_offset r4, -12
  .cfi_offset r5, -8
  .cfi_offset r7, -4
  mov r12, r0
  mov r0, r1
  mov r1, r2
  mov r2, r3
  ldr r3, [sp, #12]
  ldr r4, [sp, #16]
  mov r5, #0
  mov r7, r12
  svc #0
  pop {r4, r5, r7}
  .cfi_def_cfa_offset 0
  .cfi_restore r4
  .cfi_restore r5
  .cfi_restore r7
  bx lr
END fpchain_system_call
