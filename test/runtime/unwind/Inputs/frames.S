// Frames that exist only in their tables. Nothing here runs.
#if defined(__x86_64__)
#define W 8
#define SP 7
#define RA 16
#define SAVED 3, 6, 12, 13, 14, 15
#define SIGRETURN mov $15, %eax; syscall
#elif defined(__i386__)
#define W 4
#define SP 4
#define RA 8
#define SAVED 3, 5, 6, 7
#define SIGRETURN mov $173, %eax; int $0x80
#elif defined(__aarch64__)
#define W 8
#define SP 31
#define RA 30
#define SAVED 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29
#define VECTORS 72, 73, 74, 75, 76, 77, 78, 79
#define SIGRETURN mov x8, 139; svc 0
#else
#define W 4
#define SP 13
#define RA 14
#define SAVED 4, 5, 6, 7, 8, 9, 10, 11
#define VECTORS 264, 265, 266, 267, 268, 269, 270, 271
#define SIGRETURN mov r7, 173; svc 0
#endif

  .cfi_sections .eh_frame
  .text
  .p2align 4
root:
  .cfi_startproc
  .cfi_undefined RA
  .skip 16
  .cfi_endproc

// Saves the callee-saved registers upward from sp, in the order of their
// columns, and the return address at the top of its 256 bytes.
saver:
  .cfi_startproc
  .cfi_personality 0x9b, personality_slot
  .cfi_lsda 0x1b, lsda
  .cfi_def_cfa SP, 256
  .cfi_offset RA, -W
  .set slot, -256
  .irp register, SAVED
  .cfi_offset \register, slot
  .set slot, slot + W
  .endr
#ifdef VECTORS
  .irp register, VECTORS
  .cfi_offset \register, slot
  .set slot, slot + 8
  .endr
#endif
  .cfi_escape 0x2e, 24 // DW_CFA_GNU_args_size
  .skip 16
  .cfi_endproc

sigreturn:
  SIGRETURN

#ifdef __arm__
  .p2align 2
ehabi_saver:
  .fnstart
  .personality root
  .save {lr}
  .pad #256 - 4 - 64 - 32
  .vsave {d8-d15}
  .save {r4-r11}
  .skip 16
  .handlerdata
ehabi_lsda:
  .long 0
  .fnend
#endif

  .section .rodata
lsda:
  .long 0
  .data
personality_slot:
  .dc.a 0
  .section .note.GNU-stack, "", %progbits
