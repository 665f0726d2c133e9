#include "arch/Assembly.inc"

GNU_PROPERTY 0xc0000002, 3 // IBT and SHSTK

FUNCTION fpchain_system_call
  mov %rdi, %rax
  mov %rsi, %rdi
  mov %rdx, %rsi
  mov %rcx, %rdx
  mov %r8, %r10
  mov %r9, %r8
  xor %r9d, %r9d
  syscall
  ret
END fpchain_system_call
