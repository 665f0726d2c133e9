/* The true stack, kept by watching calls and returns. It knows nothing of frame
 * pointers or unwind tables.
 */
#ifndef FPCHAIN_TEST_SHADOW_H
#define FPCHAIN_TEST_SHADOW_H

#include "program.h"

#pragma GCC visibility push(hidden)

enum { MAX_DEPTH = 1 << 15 };

struct frame {
  word return_address;
  word caller_sp; /* before the call, unless a tail call has moved it */
};

struct shadow {
  struct state last;
  size_t depth;
  struct frame frames[MAX_DEPTH]; /* the outermost first */
};

enum event {
  EVENT_NONE,
  EVENT_CALL,
  EVENT_TAIL_CALL,
  EVENT_RETURN,
  EVENT_LANDING /* of a raise, a throw or a longjmp */
};

/* Starts at the first instruction of a function. */
void oracle_shadow_start(struct shadow *shadow, struct state now);

/* Accounts for the one instruction that led to `now`. */
enum event oracle_shadow_step(struct shadow *shadow, struct state now);

#pragma GCC visibility pop

#endif
