// Each file in this folder defines, for one architecture, the symbols that
// System.h declares.
#include "Assembly.inc"
#include <asm/unistd.h>

// The note by which the copies of the sampler in a process find each other.
// See Owner.h.
  .section .note.fpchain.sampler,"a",%note
  .p2align 2
  .long 16, 4, 1
  .asciz "fpchain-sampler"
  .hidden fpchain_sampler
  .long fpchain_sampler - .

.macro CONSTANT name, value
  .section .rodata.\name,"a",%progbits
  .p2align 2
  .globl \name
  .hidden \name
\name:
  .long \value
.endm
