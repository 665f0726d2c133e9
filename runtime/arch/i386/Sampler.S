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

// The kernel has a trampoline, but qemu-user 7.2 returns to 8 bytes before its
// own. Unwinders know this one as they do x86-64's.
  .section .text.fpchain_signal_return,"ax",%progbits
  nop
  .type __restore_rt,%function
__restore_rt:
  mov $__NR_rt_sigreturn, %eax
  int $0x80
  .size __restore_rt, . - __restore_rt

FUNCTION fpchain_signal_return
  call 1f
1:
  .cfi_adjust_cfa_offset 4
  pop %eax
  .cfi_adjust_cfa_offset -4
  sub $(1b - __restore_rt), %eax
  ret
END fpchain_signal_return
