#include "arch/Sampler.inc"

GNU_PROPERTY 0xc0000000, 1 // BTI
CONSTANT fpchain_quiet_timers_since, 516

FUNCTION fpchain_clone
  bti c
  mov x9, x2
  mov x8, #__NR_clone
  svc #0
  cbz x0, 1f
  ret
1:
  .cfi_undefined x30
  mov x29, xzr
  blr x9
  brk #0
END fpchain_clone

FUNCTION fpchain_call_on_stack
  bti c
  stp x29, x30, [sp, #-16]!
  .cfi_def_cfa_offset 16
  .cfi_offset x29, -16
  .cfi_offset x30, -8
  mov x29, sp
  .cfi_def_cfa_register x29
  mov sp, x2
  blr x1
  mov sp, x29
  ldp x29, x30, [sp], #16
  .cfi_def_cfa sp, 0
  .cfi_restore x29
  .cfi_restore x30
  ret
END fpchain_call_on_stack

FUNCTION fpchain_signal_return
  bti c
  mov x0, xzr
  ret
END fpchain_signal_return
