#include "arch/Sampler.inc"

GNU_PROPERTY 0xc0000002, 3 // IBT and SHSTK
CONSTANT fpchain_quiet_timers_since, 510

FUNCTION fpchain_clone
  mov %rdx, %r9
  mov $__NR_clone, %eax
  syscall
  test %eax, %eax
  jz 1f
  ret
1:
  .cfi_undefined %rip
  xor %ebp, %ebp
  call *%r9
  ud2
END fpchain_clone

FUNCTION fpchain_call_on_stack
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  mov %rdx, %rsp
  call *%rsi
  leave
  .cfi_def_cfa %rsp, 8
  .cfi_restore %rbp
  ret
END fpchain_call_on_stack

// This kernel has no return trampoline of its own. Unwinders know one by these
// bytes and by having no table entry, also for the byte before; gdb by its name.
  .section .text.fpchain_signal_return,"ax",%progbits
  nop
  .type __restore_rt,%function
__restore_rt:
  movq $__NR_rt_sigreturn, %rax
  syscall
  .size __restore_rt, . - __restore_rt

FUNCTION fpchain_signal_return
  lea __restore_rt(%rip), %rax
  ret
END fpchain_signal_return
