/* The walkers that the oracle brings along. */
#ifndef FPCHAIN_TEST_WALKERS_H
#define FPCHAIN_TEST_WALKERS_H

#include "program.h"

#pragma GCC visibility push(hidden)

/* The signature of fpchain_backtrace_context. */
typedef size_t walk_function(const void *context, void **pcs, size_t max);

struct sample {
  word pc, sp, fp;
  struct range stack;
  struct fpchain_layout_info layout;
};

/* perf's loop: the pc, and then the return address in each record. */
size_t oracle_walk_records(const struct sample *sample, void **pcs, size_t max);

/* Whether the first record lies below sp, where a signal would overwrite it. */
bool oracle_record_is_released(const struct sample *sample);

/* By .eh_frame alone. Reads only `stack`. */
size_t oracle_walk_tables(const ucontext_t *context, struct range stack,
                          void **pcs, size_t max);

/* "libgcc", "libunwind", "fpchain", or any function of the program. */
walk_function *oracle_find_walker(const char *name);

#pragma GCC visibility pop

#endif
