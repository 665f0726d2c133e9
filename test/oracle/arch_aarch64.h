/* AArch64, stepped by qemu_step.c. See arch.h. */
#ifndef FPCHAIN_TEST_ARCH_AARCH64_H
#define FPCHAIN_TEST_ARCH_AARCH64_H

#include "arch.h"
#include "qemu_step.h"

#include <sys/syscall.h>
#include <unistd.h>

#define DEFAULT_LAYOUT FPCHAIN_LAYOUT_AARCH64
#define CALL_PUSH_BYTES 0
#define RED_ZONE_BYTES 0
/* preserve_all saves 21 pairs of registers around its record. */
#define WINDOW_LIMIT 28
enum { DWARF_SP = 31, DWARF_REGISTERS = 32 };
#define ENTRY_STUB                                                             \
  "hint #34; mov x1, x30; mov x2, sp; mov x3, x29; b oracle_check_call"

static inline word context_register(const ucontext_t *context, unsigned dwarf) {
  return dwarf == DWARF_SP ? context->uc_mcontext.sp
                           : context->uc_mcontext.regs[dwarf];
}

static inline word code_address(word address) {
  return address & (((word)1 << 48) - 1);
}

static inline struct state context_state(const ucontext_t *context) {
  return (struct state){.pc = context->uc_mcontext.pc,
                        .sp = context->uc_mcontext.sp,
                        .link = code_address(context->uc_mcontext.regs[30])};
}

static inline word return_address(struct state now) { return now.link; }

static inline enum transfer classify(struct state before, struct state now) {
  (void)now;
  uint32_t code = *(uint32_t *)before.pc;
  if ((code & 0xfc000000) == 0x94000000 || (code & 0xfeff0000) == 0xd63f0000)
    return TRANSFER_CALL; /* bl; blr and its authenticating forms */
  return (code & 0xfe000000) == 0xd6000000 ? TRANSFER_INDIRECT : TRANSFER_OTHER;
}

static inline bool is_conditional_branch(struct state at) {
  uint32_t code = *(uint32_t *)at.pc;
  return (code & 0xff000000) == 0x54000000 || /* b.cond */
         (code & 0x7c000000) == 0x34000000;   /* cbz, tbz and their negations */
}

static inline bool is_exclusive(uint32_t code, bool load) {
  return (code & 0x3fc00000) == (load ? 0x08400000 : 0x08000000);
}

static inline void set_stepping(ucontext_t *context, bool on) {
  if (!on)
    return;
  const uint32_t *code = (const uint32_t *)context->uc_mcontext.pc;
  unsigned count = (*code & 0xffe0001f) == 0xd4000001; /* svc */
  if (is_exclusive(*code, true))
    for (unsigned i = 1; i < 16 && !count; i++)
      count = is_exclusive(code[i], false) ? i : 0;
  syscall(SYS_getpid, QEMU_STEP_REQUEST, code, code + count);
}

#endif
