/* The registers and stack of the frame that tables.c is unwinding, and the
 * DWARF expressions over them.
 */
#ifndef FPCHAIN_TEST_EXPRESSION_H
#define FPCHAIN_TEST_EXPRESSION_H

#include "program.h"

struct machine {
  word registers[DWARF_REGISTERS];
  struct range stack;
  bool failed;
};

static inline word leb128(const uint8_t **cursor, bool is_signed) {
  word value = 0;
  for (unsigned shift = 0;; shift += 7) {
    uint8_t byte = *(*cursor)++;
    if (shift < 8 * sizeof value)
      value |= (word)(byte & 0x7f) << shift;
    if (byte & 0x80)
      continue;
    if (is_signed && byte & 0x40 && shift + 7 < 8 * sizeof value)
      value |= ~(word)0 << (shift + 7);
    return value;
  }
}

static inline word uleb(const uint8_t **cursor) {
  return leb128(cursor, false);
}
static inline word sleb(const uint8_t **cursor) { return leb128(cursor, true); }

static inline word load(struct machine *machine, word address) {
  return contains(machine->stack, address) ? *(word *)address : 0;
}

static inline word read_register(struct machine *machine, word number) {
#ifdef __aarch64__
  if (number == 46) { /* VG, the vector length in doublewords */
    word granules;
    __asm__(".arch_extension sve\ncntd %0" : "=r"(granules));
    return granules;
  }
#endif
  machine->failed |= number >= DWARF_REGISTERS;
  return machine->failed ? 0 : machine->registers[number];
}

/* `code` begins with its length, and `cfa` is pushed first. */
__attribute__((visibility("hidden"))) word
oracle_evaluate(struct machine *machine, const uint8_t *code, word cfa);

#endif
