/* What the oracle needs to know of a processor. Each arch_*.h defines:
 *
 *   DEFAULT_LAYOUT      the layout of code that is in no code table
 *   CALL_PUSH_BYTES     how far a call moves sp
 *   RED_ZONE_BYTES      how much below sp a signal leaves alone
 *   WINDOW_LIMIT        the most instructions before a link or after a pop
 *   DWARF_SP, DWARF_REGISTERS
 *   ENTRY_STUB          assembly that calls oracle_check_call(names, return
 *                       address, sp, fp, r7) with the registers of its caller
 *   context_state, context_register (by DWARF number)
 *   code_address        a return address without signature or Thumb bit
 *   return_address      valid at the first instruction of a function
 *   classify            what the instruction between two states did
 *   is_conditional_branch
 *   set_stepping        whether to trap again after one instruction
 */
#ifndef FPCHAIN_TEST_ARCH_H
#define FPCHAIN_TEST_ARCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

/* The oracle does not score its own code, and knows it by this section. */
#pragma clang section text = "oracle_text"

typedef uintptr_t word;

struct state {
  word pc, sp;
  word link;  /* the link register, where there is one */
  bool thumb; /* on ARM */
};

enum transfer { TRANSFER_OTHER, TRANSFER_CALL, TRANSFER_INDIRECT };

#if defined(__x86_64__) || defined(__i386__)
#include "arch_x86.h"
#elif defined(__aarch64__)
#include "arch_aarch64.h"
#elif defined(__arm__)
#include "arch_arm.h"
#endif

#endif
