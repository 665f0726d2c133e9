#include "arch/Assembly.inc"

GNU_PROPERTY 0xc0000000, 1 // BTI

FUNCTION fpchain_system_call
  bti c
  mov x8, x0
  mov x0, x1
  mov x1, x2
  mov x2, x3
  mov x3, x4
  mov x4, x5
  mov x5, xzr
  svc #0
  ret
END fpchain_system_call
