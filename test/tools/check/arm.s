// Each function is assembled as ARM and as Thumb, and judged against apcs.
// DEFINE: %{expect} = %{python} -B %S/Inputs/expect.py %s
// DEFINE: %{options} = -mfpu=neon -Wa,-mimplicit-it=always -Wa,--no-warn -g -I%S/Inputs -x assembler-with-cpp
// RUN: clang %{arm} %{options} -c %s -o %t.o && %{expect} %t.o
// RUN: ld.lld -shared %t.o -o %t.so && %{expect} %t.so
// RUN: clang %{thumb} %{options} -c %s -o %t.o && %{expect} %t.o
// RUN: ld.lld -shared %t.o -o %t.so && %{expect} %t.so

// RUN: not fpchain check --all --arm-record=aapcs %t.o | FileCheck %s --check-prefix=AAPCS --implicit-check-not=': aapcs_record'
// AAPCS: the record has the apcs layout, not aapcs
// RUN: not fpchain check --json --arm-record=r7 %t.o | FileCheck %s --check-prefix=R7
// R7: "name": "r7_record",
// R7-NEXT: "verdict": "keeps",
.syntax unified
#ifdef __thumb__
.thumb
#endif
.include "function.inc"

.macro link
  push {r4, r11, r12, lr}
  add r11, sp, #16
.endm
.macro return when
  pop\when {r4, r11, r12, pc}
.endm

function apcs_record // keeps
  link
  vpush {d8, d9}
  sub sp, sp, #1024
  bl ext
  add sp, sp, #1024
  vpop {d8, d9}
  return

function takes_variable_arguments // keeps
  push {r1, r2, r3}
  link
  sub r0, sp, r0
  bic r0, r0, #7
  mov sp, r0
  blx r1
  sub r4, r11, #16
  mov sp, r4
  pop {r4, r11, r12, lr}
  add sp, sp, #12
  bx lr

function word_by_word // keeps
  str lr, [sp, #-4]!
  strd r0, r1, [sp, #-8]!
  str r11, [sp]
  add r11, sp, #12
  ldr r11, [sp], #8
  ldr pc, [sp], #4

// Neither half of the epilogue runs without the other.
function returns_on_a_condition // keeps
  link
  sub sp, sp, #8
  cmp r0, #0
  addeq sp, sp, #8
  popeq {r4, r11, r12, lr}
  bxeq lr
  bl ext
  add sp, sp, #8
  return

function changes_the_flags_in_between // breaks
  link
  cmp r0, #0
  it eq
  addeq sp, sp, #8 // -> released-record
  cmp r1, #0
  subeq sp, sp, #8
  udf #0

function clobbers_on_a_condition // breaks
  link
  cmp r0, #0
  it ne
  movne r11, r0 // -> clobbered
  return

function multiplies_into_it // breaks
  link
  umull r0, r11, r1, r2 // -> clobbered
  return

function stores_a_vector_over_it // breaks
  link
  vstr d0, [r11, #-8] // -> overwritten-record
  udf #0

function stores_a_list_over_it // breaks
  link
  sub r0, r11, #12
  vst1.32 {d0}, [r0] // -> overwritten-record
  udf #0

function aapcs_record // breaks
  push {r11, lr}
  mov r11, sp // -> wrong-layout
  pop {r11, pc}

function gcc_record // breaks
  push {r11, lr}
  add r11, sp, #4 // -> wrong-layout
  pop {r11, pc}

function r7_record // transparent
  push {r7, lr}
  mov r7, sp
  bl ext // -> call-without-record
  pop {r7, pc}

function borrows_r7_from_its_record // breaks
  push {r7, lr}
  mov r7, sp
  mov r7, r0 // -> clobbered
  pop {r7, pc}

// The literal would write r11 in either instruction set.
function has_a_literal // keeps
  link
  ldr r0, 1f
  bl ext
  .p2align 2
1:.word 0xe1a0b000, 0x46834683

function switch_with_a_bad_case // breaks
  link
  cmp r0, #2
#ifdef __thumb__
  bhi 1f
  tbb [pc, r0]
3:.byte (1f - 3b) / 2, (1f - 3b) / 2, (2f - 3b) / 2
  .p2align 1
#else
  addls pc, pc, r0, lsl #2
  b 1f
  b 1f
  b 1f
  b 2f
#endif
2:mov r11, #0 // -> clobbered
1:return

function long_jump // undecided
  ldm r0, {r11, r12, lr} // -> stack-switch
  mov sp, r12
  bx lr

.arm
function apcs_frame_as_gcc_has_it // keeps
  mov r12, sp
  push {r4, r11, r12, lr, pc}
  sub r11, r12, #4
  mov lr, pc
  bx r0
  sub sp, r11, #16
  ldm sp, {r4, r11, sp, pc}
end
