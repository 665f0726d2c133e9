// RUN: clang %{x64} -g -I%S/Inputs -x assembler-with-cpp -c %s -o %t.o
// RUN: %{python} -B %S/Inputs/expect.py %s %t.o
// RUN: ld.lld -shared %t.o -o %t.so && %{python} -B %S/Inputs/expect.py %s %t.so
// RUN: ld.bfd -shared %t.o -o %t.so && %{python} -B %S/Inputs/expect.py %s %t.so
.include "function.inc"

.macro link
  push %rbp
  mov %rsp, %rbp
.endm

// Records of many shapes.

function plain // keeps
  link
  call ext@plt
  pop %rbp
  ret

function by_enter // keeps
  enter $32, $0
  call ext@plt
  leave
  ret

function by_moves_as_in_go // keeps
  sub $40, %rsp
  mov %rbp, 32(%rsp)
  lea 32(%rsp), %rbp
  call ext@plt
  mov 32(%rsp), %rbp
  add $40, %rsp
  ret

function through_other_registers // keeps
  mov %rbp, %r11
  push %r11
  mov %rsp, %rax
  xchg %rax, %rbp
  call ext@plt
  pop %rcx
  mov %rcx, %rbp
  ret

function in_the_red_zone // keeps
  mov %rbp, -8(%rsp)
  lea -8(%rsp), %rbp
  mov (%rbp), %rbp
  ret

function shrink_wrapped_twice // keeps
  test %edi, %edi
  je 1f
  link
  call ext@plt
  leave
1:test %eax, %eax
  je 2f
  link
  call ext@plt
  leave
2:ret

function beside_a_copy_of_the_return_address // keeps
  sub $40, %rsp
  push 40(%rsp)
  link
  call ext@plt
  pop %rbp
  add $48, %rsp
  ret $8

function realigned_before_the_record // keeps
  lea 8(%rsp), %r10
  and $-32, %rsp
  push -8(%r10)
  link
  push %r10
  sub %rdi, %rsp
  call ext@plt
  mov -8(%rbp), %r10
  leave
  lea -8(%r10), %rsp
  ret

function probes_its_stack // keeps
  link
  lea -0x10000(%rsp), %r11
1:sub $0x1000, %rsp
  cmp %r11, %rsp
  jne 1b
  add $0x10000, %rsp
  pop %rbp
  ret

function fences_on_its_record // keeps
  link
  lock orq $0, (%rsp)
  pop %rbp
  ret

function pops_its_arguments // transparent
  ret $24

function calls_callees_that_pop // keeps
  link
  sub $48, %rsp
  call pops_its_arguments
  call *%rax
  add $16, %rsp
  pop %rbp
  ret

function leaf // transparent
  lea 1(%rdi), %eax
  ret

function only_saves // transparent
  push %rbp
  call ext@plt // -> call-without-record
  pop %rbp
  ret

function retpoline // transparent
  call 2f
1:pause
  lfence
  jmp 1b
2:mov %r11, (%rsp)
  ret

function starts_a_thread // keeps
  mov $56, %eax
  syscall
  test %eax, %eax
  jnz 1f
  xor %ebp, %ebp
  call *%r9
  mov $60, %eax
  syscall
1:ret

// Breaks.

function counts_in_rbp // breaks
  push %rbp
  xor %ebp, %ebp // -> clobbered
1:inc %ebp
  cmp %edi, %ebp
  jne 1b
  pop %rbp
  ret

function counts_in_rbp_after_alloca // breaks
  link
  sub %rdi, %rsp
  mov (%rsp), %rbp // -> clobbered
  add %rdi, %rsp
  pop %rbp
  ret

function writes_one_byte // breaks
  link
  sete %bpl // -> clobbered
  pop %rbp
  ret

function truncates // breaks
  push %rbp
  mov %esp, %ebp // -> clobbered
  pop %rbp
  ret

function tags_the_link_as_swift_does // breaks
  bts $60, %rbp // -> clobbered
  link
  pop %rbp
  btr $60, %rbp
  ret

function saves_before_the_record // breaks
  push %rbx
  push %rbp
  mov %rsp, %rbp // -> misplaced-record
  pop %rbp
  pop %rbx
  ret

function links_before_it_saves // breaks
  mov %rbp, %rax
  lea -8(%rsp), %rbp // -> early-link
  push %rax
  pop %rbp
  ret

function lets_the_call_finish_the_record // breaks
  link
  mov %rbp, -16(%rsp)
  lea -16(%rsp), %rbp // -> early-link
  call leaf
  mov (%rbp), %rbp
  pop %rbp
  ret

function stores_over_the_return_address // breaks
  link
  movups %xmm0, 4(%rbp) // -> overwritten-record
  ud2

function spills_then_stores_over_the_link // breaks
  link
  mov %rdx, -24(%rbp)
  mov %rsi, -16(%rbp)
  mov %rdi, -8(%rbp)
  test %edi, %edi
  je 1f
  mov %rdi, (%rbp) // -> overwritten-record
1:
  ud2

// The second test is of the index's source, so the first table seems to have a
// third entry. That would lead into the middle of the second dispatch.
function bounds_a_copy_of_its_index // keeps
  link
  cmp $2, %edi
  ja 2f
  mov %edi, %edx
  cmp $1, %edi
  ja 2f
  lea 5f(%rip), %rcx
  movslq (%rcx,%rdx,4), %rax
  add %rcx, %rax
  jmp *%rax
1:
  lea 6f(%rip), %rcx
  movslq (%rcx,%rsi,4), %rax
  add %rcx, %rax
  jmp *%rax
  .fill 3, 1, 0x90
4:
  xor %eax, %eax
2:
  pop %rbp
  ret
  .pushsection .rodata
5:
  .long 1b - 5b, 2b - 5b
6:
  .long 4b - 6b, 2b - 6b
  .popsection

function stores_into_its_callers_record // breaks
  movq $0, (%rbp) // -> overwritten-record
  ret

function calls_over_its_record // breaks
  mov %rbp, -8(%rsp)
  lea -8(%rsp), %rbp
  call ext@plt // -> overwritten-record
  ud2

function releases_its_record // breaks
  link
  add $256, %rsp // -> released-record
  ud2

function forgets_on_one_path // breaks
  link
  test %edi, %edi
  je 1f
  pop %rbp
  ret
1:add $8, %rsp
  ret // -> not-restored

function pops_in_the_wrong_order // breaks
  link
  push %rbx
  call leaf
  pop %rbp // -> clobbered
  pop %rbx
  ret

function misses_its_record_after_a_call // breaks
  link
  sub $32, %rsp
  call leaf
  add $16, %rsp
  pop %rbp // -> clobbered
  ret

function leaves_without_a_record // breaks
  push %rbp
  leave // -> clobbered
  ret

function tail_calls_with_its_record // breaks
  link
  jmp plain // -> not-restored

function tail_calls_a_pointer_with_its_record // breaks
  link
  jmp *%rdi // -> not-restored

function zeroes_rbp_for_good // breaks
  xor %ebp, %ebp // -> clobbered
  call abort@plt

// Paths that are hard to find.

function never_returns_into_a_frameless_block // keeps
  test %edi, %edi
  je 1f
  link
  call ext@plt
1:ret

function never_returns_into_an_empty_block // keeps
  test %edi, %edi
  je 1f
  link
  call ext@plt
  jmp 1f
  ud2
1:ret

function returns_into_a_frameless_block // breaks
  test %edi, %edi
  je 1f
  link
  call ext@plt
  pop %rcx
1:ret // -> not-restored

// The first case cannot happen, and its empty block precedes a framed one.
function switch_with_an_empty_case // keeps
  cmp $1, %edi
  ja 3f
  lea .Lsparse(%rip), %rdx
  movslq (%rdx,%rdi,4), %rax
  add %rdx, %rax
  jmp *%rax
1:pop %rbp
2:ret
3:link
  jmp 1b
.pushsection .rodata
.Lsparse: .long 1b - .Lsparse, 2b - .Lsparse
.popsection

function switch_with_a_bad_case // breaks
  link
  cmp $2, %edi
  ja 1f
  lea .Lcases(%rip), %rdx
  movslq (%rdx,%rdi,4), %rax
  add %rdx, %rax
  jmp *%rax
2:mov %rsi, %rbp // -> clobbered
1:pop %rbp
  ret
.pushsection .rodata
.Lcases: .long 1b - .Lcases, 1b - .Lcases, 2b - .Lcases
.popsection

// The word after the table would lead into the middle of the mov.
function switch_without_a_bound // keeps
  link
  lea .Lfew(%rip), %rdx
  movslq (%rdx,%rdi,4), %rax
  add %rdx, %rax
  jmp *%rax
1:je 3f
2:pop %rbp
  ret
3:call ext@plt
4:mov $0xed31ed31, %eax
  jmp 2b
.pushsection .rodata
.Lfew: .long 1b - .Lfew, 2b - .Lfew, 4b + 1 - .Lfew
.popsection

function threaded_code // breaks
  link
  jmp *(%rdi)
1:add $8, %rdi
  jmp *(%rdi)
2:not %rbp // -> clobbered
  pop %rbp
  ret
.pushsection .data
  .quad 1b, 2b
.popsection

function bad_landing_pad // breaks
  .cfi_startproc
  .cfi_lsda 0x1b, .Lcall_sites
  link
1:call ext@plt
2:pop %rbp
  ret
3:mov %rax, %rbp // -> clobbered
  call _Unwind_Resume@plt
  .cfi_endproc
.pushsection .gcc_except_table, "a"
.Lcall_sites:
  .byte 0xff, 0xff, 1, 4
  .uleb128 1b - bad_landing_pad, 2b - 1b, 3b - bad_landing_pad, 0
.popsection

function split // breaks
  link
  jne split.cold
1:pop %rbp
  ret
.pushsection .text.unlikely, "ax"
.type split.cold, @function
split.cold:
  call ext@plt
  mov %rax, %rbp // -> clobbered
  jmp 1b
.size split.cold, . - split.cold
.popsection

function shares_its_epilogue // keeps
  link
  call ext@plt
  jmp epilogue
.pushsection .text.unlikely, "ax"
.type epilogue, @function
epilogue:
  pop %rbp
  ret
.size epilogue, . - epilogue
.popsection

function handler_as_in_ocaml // keeps
  link
  lea 1f(%rip), %r11
  push %r11
  call ext@plt
  add $8, %rsp
  pop %rbp
  ret
1:call ext@plt
  pop %rbp
  ret

// OCaml's collector has a table of return addresses. They are not labels.
function tail_calls_as_in_ocaml // keeps
  link
  jbe 2f
1:pop %rbp
  jmp *%r10
2:call ext@plt
3:jmp 1b
.pushsection .data
  .quad 3b
.popsection

// What cannot be decided.

function long_jump // undecided
  mov 8(%rdi), %rbp // -> stack-switch
  mov 16(%rdi), %rsp
  jmp *(%rdi)

function raises_without_rbp // undecided
  mov (%r14), %rsp
  pop (%r14)
  ret // -> stack-switch

function computes_a_label // undecided
  link
  call leaf
  jmp *%rax // -> unknown-jump
  pop %rbp
  ret

function hides_code // undecided
  ret
  mov %rdi, %rbp // -> unreached-code
  ret

function runs_into_bytes // undecided
  inc %eax; .byte 0x06 // -> unknown-code
end
