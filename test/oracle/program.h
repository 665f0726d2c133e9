/* The running program: its functions, its code tables and its stack. */
#ifndef FPCHAIN_TEST_PROGRAM_H
#define FPCHAIN_TEST_PROGRAM_H

#include "arch.h"

#include <fpchain/abi.h>

#pragma GCC visibility push(hidden)

struct range {
  word begin, end;
};

struct module {
  struct range range;
  word bias;
  const char *name;
  const uint8_t *eh_frame_hdr; /* null if it has none */
  bool is_executable;
};

struct function {
  struct range range;
  word callable; /* with the Thumb bit */
  const char *name;
};

static inline bool contains(struct range range, word address) {
  return address >= range.begin && address < range.end;
}

/* Reads the files that were loaded since the last call. Not signal-safe. */
void oracle_load_program(void);

/* Each returns null if there is none. */
const struct module *oracle_module_at(word pc);
const struct function *oracle_function_at(word pc);
const struct function *oracle_function_named(const char *name);
const struct fpchain_code *oracle_code_at(word pc);

const char *oracle_name_at(word pc);
struct fpchain_layout_info oracle_layout_at(word pc);
bool oracle_is_own_code(word pc);

/* The mapping that holds sp. */
struct range oracle_stack_at(word sp);

__attribute__((noreturn, format(printf, 1, 2))) void
oracle_die(const char *format, ...);

#pragma GCC visibility pop

#endif
