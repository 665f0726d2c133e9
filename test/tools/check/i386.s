// RUN: clang %{i386} -g -I%S/Inputs -x assembler-with-cpp -c %s -o %t.o
// RUN: %{python} -B %S/Inputs/expect.py %s %t.o
// RUN: ld.lld -shared %t.o -o %t.so && %{python} -B %S/Inputs/expect.py %s %t.so
.include "function.inc"

.macro link
  push %ebp
  mov %esp, %ebp
.endm

function read_pc // transparent
  mov (%esp), %ecx
  ret

function reads_the_pc_both_ways // transparent
  call read_pc
  call 1f
1:pop %eax
  ret

function main_as_gcc_has_it // keeps
  lea 4(%esp), %ecx
  and $-16, %esp
  push -4(%ecx)
  link
  push %ecx
  call ext@plt
  pop %ecx
  pop %ebp
  lea -4(%ecx), %esp
  ret

// The callee pops the address of the structure that it returns.
function gets_a_structure // keeps
  link
  push %ebx
  sub $16, %esp
  push %eax
  call ext@plt
  add $16, %esp
  pop %ebx
  pop %ebp
  ret

function switch_with_a_bad_case // breaks
  link
  call read_pc
  add $_GLOBAL_OFFSET_TABLE_, %ecx
  mov 8(%ebp), %eax
  add .Lcases@GOTOFF(%ecx,%eax,4), %ecx
  jmp *%ecx
2:mov %eax, %ebp // -> clobbered
1:pop %ebp
  ret
.pushsection .rodata
.Lcases: .long 1b@GOTOFF, 2b@GOTOFF
.popsection

function has_no_red_zone // breaks
  link
  add $4, %esp // -> released-record
  mov (%ebp), %ebp
  ret

function saves_all_registers // keeps
  link
  pushal
  call ext@plt
  popal
  pop %ebp
  ret
end
