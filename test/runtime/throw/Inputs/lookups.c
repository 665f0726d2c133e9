/* Counts libgcc_s's searches for an unwind table. */
#define _GNU_SOURCE
#include <dlfcn.h>

unsigned long lookups;

const void *_Unwind_Find_FDE(void *pc, void *bases) {
  const void *(*next)(void *, void *) = dlsym(RTLD_NEXT, "_Unwind_Find_FDE");
  lookups++;
  return next(pc, bases);
}
