/* ARM and Thumb, stepped by qemu_step.c. See arch.h. */
#ifndef FPCHAIN_TEST_ARCH_ARM_H
#define FPCHAIN_TEST_ARCH_ARM_H

#include "arch.h"
#include "qemu_step.h"

#include <sys/syscall.h>
#include <unistd.h>

#define DEFAULT_LAYOUT FPCHAIN_LAYOUT_ARM_APCS
#define CALL_PUSH_BYTES 0
#define RED_ZONE_BYTES 0
#define WINDOW_LIMIT 12
enum { DWARF_SP = 13, DWARF_REGISTERS = 16 };
#define ENTRY_STUB                                                             \
  "mov r1, lr; mov r2, sp; mov r3, r11; push {r7, lr};"                        \
  "bl oracle_check_call; pop {r7, pc}"

static inline word context_register(const ucontext_t *context, unsigned dwarf) {
  return (&context->uc_mcontext.arm_r0)[dwarf];
}

static inline word code_address(word address) { return address & ~(word)1; }

static inline struct state context_state(const ucontext_t *context) {
  const mcontext_t *registers = &context->uc_mcontext;
  return (struct state){.pc = registers->arm_pc,
                        .sp = registers->arm_sp,
                        .link = code_address(registers->arm_lr),
                        .thumb = registers->arm_cpsr & 0x20};
}

static inline word return_address(struct state now) { return now.link; }

static inline unsigned instruction_bytes(struct state at) {
  return at.thumb && *(uint16_t *)at.pc < 0xe800 ? 2 : 4;
}

/* A Thumb instruction has its first halfword in the upper half. */
static inline uint32_t instruction(struct state at) {
  if (!at.thumb)
    return *(uint32_t *)at.pc;
  const uint16_t *half = (const uint16_t *)at.pc;
  return (uint32_t)half[0] << 16 | (instruction_bytes(at) == 4 ? half[1] : 0);
}

static inline bool is_conditional_branch(struct state at) {
  uint32_t code = instruction(at);
  if (!at.thumb)
    return (code & 0x0f000000) == 0x0a000000 && code < 0xe0000000;
  return (code >= 0xd0000000 && code < 0xde000000) || /* b<cond> */
         (code & 0xf5000000) == 0xb1000000 ||         /* cbz, cbnz */
         ((code & 0xf800d000) == 0xf0008000 &&        /* b<cond>.w */
          (code & 0x03800000) != 0x03800000);
}

static inline bool is_direct_branch(struct state at) {
  uint32_t code = instruction(at);
  if (!at.thumb)
    return (code & 0x0f000000) == 0x0a000000;
  return is_conditional_branch(at) || (code & 0xf8000000) == 0xe0000000 ||
         (code & 0xf800d000) == 0xf0009000;
}

/* Any instruction may be conditional or write the pc, so go by the effect. */
static inline enum transfer classify(struct state before, struct state now) {
  word next = before.pc + instruction_bytes(before);
  if (now.link == next && (now.pc != next || before.link != next))
    return TRANSFER_CALL;
  return now.pc == next || is_direct_branch(before) ? TRANSFER_OTHER
                                                    : TRANSFER_INDIRECT;
}

static inline bool is_exclusive(struct state at, bool load) {
  uint32_t code = instruction(at) ^ (load ? 0x00100000 : 0);
  if (!at.thumb)
    return (code & 0x0f900ff0) == 0x01800f90;
  return (code & 0xfff00000) == 0xe8400000 || (code & 0xfff000c0) == 0xe8c00040;
}

static inline bool is_system_call(struct state at) {
  uint32_t code = instruction(at);
  return at.thumb ? code >> 24 == 0xdf : code >> 24 == 0xef;
}

static inline void set_stepping(ucontext_t *context, bool on) {
  if (!on)
    return;
  struct state at = context_state(context);
  word begin = at.pc, end = begin;
  if (is_system_call(at))
    end += instruction_bytes(at);
  if (is_exclusive(at, true))
    for (; at.pc < begin + 64 && end == begin; at.pc += instruction_bytes(at))
      end = is_exclusive(at, false) ? at.pc : begin;
  syscall(SYS_getpid, QEMU_STEP_REQUEST, begin, end);
}

#endif
