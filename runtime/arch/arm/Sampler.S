#include "arch/Sampler.inc"

  .syntax unified
CONSTANT fpchain_quiet_timers_since, 0x7fffffff

FUNCTION fpchain_clone
  mov r12, r7
  .cfi_register r7, r12
  mov r7, #__NR_clone
  svc #0
  mov r7, r12
  .cfi_restore r7
  cmp r0, #0
  it ne
  bxne lr
  .cfi_undefined lr
  mov r7, #0
  mov r11, #0
  blx r2
  udf #0
END fpchain_clone

// For the layouts whose register points at the link.
.macro CALL_ON_STACK frame
  push {\frame, lr}
  .cfi_def_cfa_offset 8
  .cfi_offset \frame, -8
  .cfi_offset lr, -4
  mov \frame, sp
  .cfi_def_cfa_register \frame
  mov sp, r2
  blx r1
  mov sp, \frame
  .cfi_def_cfa_register sp
  pop {\frame, pc}
.endm

FUNCTION fpchain_call_on_stack
.ifc FPCHAIN_RUNTIME_LAYOUT,FPCHAIN_LAYOUT_ARM_R7
  CALL_ON_STACK r7
.endif
.ifc FPCHAIN_RUNTIME_LAYOUT,FPCHAIN_LAYOUT_ARM_AAPCS
  CALL_ON_STACK r11
.endif
.ifc FPCHAIN_RUNTIME_LAYOUT,FPCHAIN_LAYOUT_ARM_APCS
  push {r11, r12, lr}
  .cfi_def_cfa_offset 12
  .cfi_offset r11, -12
  .cfi_offset lr, -4
  add r11, sp, #12
  .cfi_def_cfa r11, 0
  mov sp, r2
  blx r1
  sub sp, r11, #12
  .cfi_def_cfa sp, 12
  pop {r11, r12, pc}
.endif
END fpchain_call_on_stack

FUNCTION fpchain_signal_return
  mov r0, #0
  bx lr
END fpchain_signal_return
