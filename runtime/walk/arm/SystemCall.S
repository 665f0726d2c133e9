// Linux takes the number of a system call in r7, whatever else it is used for.
#include "Assembly.inc"

  .syntax unified
FUNCTION fpchain_walk_svc
  mov r12, r7
  .cfi_register r7, r12
  ldr r7, [sp]
  svc #0
  mov r7, r12
  .cfi_restore r7
  bx lr
END fpchain_walk_svc
