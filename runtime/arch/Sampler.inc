// What each */Sampler.S shares. They define what profile/Target.h declares.
#include "arch/Assembly.inc"
#include <asm/unistd.h>

// The note by which the copies of the sampler in a process find each other.
// See profile/Owner.h.
  .section .note.fpchain.sampler,"a",%note
  .p2align 2
  .long 16, 8, 1
  .asciz "fpchain-sampler"
  .hidden fpchain_sampler
  .long fpchain_sampler - .
  .long 2 // the version of that table

.macro CONSTANT name, value
  .section .rodata.\name,"a",%progbits
  .p2align 2
  .globl \name
  .hidden \name
\name:
  .long \value
.endm
