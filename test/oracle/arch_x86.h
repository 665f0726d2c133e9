/* x86-64 and i386, stepped with the trap flag. See arch.h. */
#ifndef FPCHAIN_TEST_ARCH_X86_H
#define FPCHAIN_TEST_ARCH_X86_H

#include "arch.h"

#include <string.h>

#define CALL_PUSH_BYTES sizeof(word)
#define RED_ZONE_BYTES (sizeof(word) == 8 ? 128 : 0)
#define WINDOW_LIMIT 6

#ifdef __x86_64__
#define DEFAULT_LAYOUT FPCHAIN_LAYOUT_X86_64
enum { DWARF_SP = 7, DWARF_REGISTERS = 17, CONTEXT_PC = REG_RIP };
#define CONTEXT_ORDER                                                          \
  REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP,      \
      REG_R8, REG_R9, REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,    \
      REG_RIP
#define ENTRY_STUB                                                             \
  "mov (%rsp), %rsi; lea 8(%rsp), %rdx; mov %rbp, %rcx;"                       \
  "jmp oracle_check_call"
#else
#define DEFAULT_LAYOUT FPCHAIN_LAYOUT_I386
enum { DWARF_SP = 4, DWARF_REGISTERS = 9, CONTEXT_PC = REG_EIP };
#define CONTEXT_ORDER                                                          \
  REG_EAX, REG_ECX, REG_EDX, REG_EBX, REG_ESP, REG_EBP, REG_ESI, REG_EDI,      \
      REG_EIP
#define ENTRY_STUB                                                             \
  "lea 4(%esp), %eax; sub $12, %esp; push %ebp; push %eax; push -4(%eax);"     \
  "push (%eax); call oracle_check_call; add $28, %esp; ret"
#endif

static inline word context_register(const ucontext_t *context, unsigned dwarf) {
  static const uint8_t order[DWARF_REGISTERS] = {CONTEXT_ORDER};
  return context->uc_mcontext.gregs[order[dwarf]];
}

static inline struct state context_state(const ucontext_t *context) {
  return (struct state){.pc = context->uc_mcontext.gregs[CONTEXT_PC],
                        .sp = context_register(context, DWARF_SP)};
}

static inline word code_address(word address) { return address; }

static inline word return_address(struct state now) { return *(word *)now.sp; }

static inline bool is_prefix(uint8_t byte) {
  static const uint8_t legacy[] = {0x26, 0x2e, 0x36, 0x3e, 0x64,
                                   0x65, 0x66, 0x67, 0xf2, 0xf3};
  return (sizeof(word) == 8 && (byte & 0xf0) == 0x40) ||
         memchr(legacy, byte, sizeof legacy);
}

static inline enum transfer classify(struct state before, struct state now) {
  const uint8_t *code = (const uint8_t *)before.pc;
  /* The trap after a system call comes one instruction late. */
  if (code[0] == 0x0f && code[1] == 0x05 && now.pc != before.pc + 2)
    code += 2;
  while (is_prefix(*code))
    code++;
  unsigned operation = code[0] == 0xff ? code[1] >> 3 & 7 : 0;
  if (code[0] == 0xe8 || operation == 2) {
    /* i386 reads its pc with a call to the next instruction, a pop. */
    bool reads_pc =
        return_address(now) == now.pc && (*(uint8_t *)now.pc & 0xf8) == 0x58;
    return reads_pc ? TRANSFER_OTHER : TRANSFER_CALL;
  }
  if (code[0] == 0xc2 || code[0] == 0xc3 || operation == 4)
    return TRANSFER_INDIRECT;
  return TRANSFER_OTHER;
}

static inline bool is_conditional_branch(struct state at) {
  const uint8_t *code = (const uint8_t *)at.pc;
  return (code[0] & 0xf0) == 0x70 ||
         (code[0] == 0x0f && (code[1] & 0xf0) == 0x80);
}

static inline void set_stepping(ucontext_t *context, bool on) {
  enum { TRAP_FLAG = 0x100 };
  greg_t *flags = &context->uc_mcontext.gregs[REG_EFL];
  *flags = on ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
}

#endif
