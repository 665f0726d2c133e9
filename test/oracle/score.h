/* Judges walkers against the shadow stack, and counts by instruction. */
#ifndef FPCHAIN_TEST_SCORE_H
#define FPCHAIN_TEST_SCORE_H

#include "shadow.h"

#pragma GCC visibility push(hidden)

void oracle_add_walker(const char *name);

/* Before stepping `root`. Compiled code is that in the code tables, or every
 * function of the executable if `whole_program` is set or root is in no table.
 */
void oracle_score_prepare(word root, word sp, bool whole_program);

/* Scores the instruction that is about to run. `event` led to it. */
void oracle_score(const struct shadow *shadow, enum event event,
                  const ucontext_t *context);

#pragma GCC visibility pop

#endif
