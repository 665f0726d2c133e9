// RUN: clang %{a64} -march=armv8.5-a+sve+memtag -g -I%S/Inputs -c %s -o %t.o
// RUN: %{python} -B %S/Inputs/expect.py %s %t.o
// RUN: ld.lld -shared %t.o -o %t.so && %{python} -B %S/Inputs/expect.py %s %t.so
.include "function.inc"

.macro link
  stp x29, x30, [sp, #-16]!
  mov x29, sp
.endm
.macro unlink
  ldp x29, x30, [sp], #16
.endm

function signs_its_return_address // keeps
  bti c
  paciasp
  link
  blraa x0, x1
  unlink
  retaa

function record_in_a_large_frame // keeps
  mov x12, #0x2345
  movk x12, #1, lsl #16
  sub sp, sp, x12
  str x29, [sp, #32]
  str x30, [sp, #40]
  add x29, sp, #32
  bl ext
  ldp x29, x30, [sp, #32]
  add sp, sp, x12
  ret

function holds_vectors // keeps
  link
  addvl sp, sp, #-2
  bl ext
  addvl sp, sp, #2
  unlink
  b ext

function realigns // keeps
  link
  sub x9, sp, #112
  and sp, x9, #-64
  bl ext
  mov sp, x29
  unlink
  ret

function tags_its_stack // keeps
  link
  sub sp, sp, #32
  st2g sp, [sp], #32
  unlink
  ret

function calls_a_callee_that_pops // keeps
  link
  sub sp, sp, #32
  blr x0
  sub sp, sp, #16
  add sp, sp, #32
  unlink
  ret

function links_in_outlined_code // keeps
  stp x29, x30, [sp, #-16]!
  bl outlined
  bl ext
  unlink
  ret
.pushsection .text.outlined, "ax"
.type outlined, %function
outlined:
  mov x29, sp
  ret
.size outlined, . - outlined
.popsection

function saves_only_the_link_register // transparent
  str x30, [sp, #-16]!
  bl ext // -> call-without-record
  ldr x30, [sp], #16
  ret

function swaps_the_words // breaks
  stp x30, x29, [sp, #-16]!
  mov x29, sp // -> misplaced-record
  ldp x30, x29, [sp], #16
  ret

function saves_the_link_register_too_late // breaks
  bl ext // -> call-without-record
  stp x29, x30, [sp, #-16]!
  mov x29, sp // -> misplaced-record
  brk #1

function writes_w29 // breaks
  link
  csel w29, w0, w1, eq // -> clobbered
  unlink
  ret

function writes_a_pair // breaks
  link
  casp x28, x29, x0, x1, [x2] // -> clobbered
  unlink
  ret

function stores_a_vector_over_it // breaks
  link
  stur q0, [x29, #-8] // -> overwritten-record
  brk #1

function stores_with_release_over_it // breaks
  link
  stlr x0, [x29] // -> overwritten-record
  brk #1

function stores_a_list_over_it // breaks
  link
  st1 {v0.16b}, [sp] // -> overwritten-record
  brk #1

function releases_its_record // breaks
  link
  add sp, sp, #16 // -> released-record
  ldp x29, x30, [x29]
  ret

function switch_with_a_bad_case // breaks
  link
  cmp w0, #2
  b.hi 1f
  adrp x1, .Lcases
  add x1, x1, :lo12:.Lcases
  ldrb w1, [x1, w0, uxtw]
  adr x2, 2f
  add x1, x2, w1, sxtb #2
  br x1
3:mov x29, #0 // -> clobbered
2:nop
1:unlink
  ret
.pushsection .rodata
.Lcases: .byte 0, (1b - 2b) / 4, (3b - 2b) / 4
.popsection

// The literal would be `mov x29, x0`.
function has_a_literal // keeps
  link
  ldr w0, 1f
  bl ext
1:.word 0xaa0003fd

function long_jump // undecided
  ldp x29, x30, [x0] // -> stack-switch
  ldr x1, [x0, #16]
  mov sp, x1
  br x30
end
