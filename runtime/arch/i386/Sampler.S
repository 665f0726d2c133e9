#include "arch/Sampler.inc"

CONSTANT fpchain_quiet_timers_since, 510

FUNCTION fpchain_clone
  SAVE %ebx
  mov 8(%esp), %ebx
  mov 12(%esp), %ecx
  mov 16(%esp), %edx
  mov $__NR_clone, %eax
  int $0x80
  test %eax, %eax
  jz 1f
  RESTORE %ebx
  ret
1:
  .cfi_undefined %eip
  xor %ebp, %ebp
  call *%edx
  ud2
END fpchain_clone

FUNCTION fpchain_call_on_stack
  SAVE %ebp
  mov %esp, %ebp
  .cfi_def_cfa_register %ebp
  mov 16(%ebp), %esp
  sub $12, %esp
  push 8(%ebp)
  call *12(%ebp)
  leave
  .cfi_def_cfa %esp, 4
  .cfi_restore %ebp
  ret
END fpchain_call_on_stack

FUNCTION fpchain_signal_return
  xor %eax, %eax
  ret
END fpchain_signal_return
