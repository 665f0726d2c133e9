/* The counts of each instruction, which run.py sums and lists. */
#ifndef FPCHAIN_TEST_SITES_H
#define FPCHAIN_TEST_SITES_H

#include "program.h"

#include <stdio.h>

#pragma GCC visibility push(hidden)

enum verdict { EXACT, CALLER_LOST, BROKEN, VERDICTS };

enum code_kind {
  CODE_COMPILED, /* and so are all of its callers */
  CODE_CALLBACK, /* compiled, but under a frame that is not */
  CODE_OTHER,
  CODE_ORACLE /* the checker and what it calls: not scored */
};

enum { EXAMPLE_DEPTH = 8 };

struct site {
  word pc;
  const char *walker;
  enum code_kind kind;
  unsigned verdicts[VERDICTS];
  unsigned inherited; /* broken, but not exact at the call that led here */
  unsigned unlinked;  /* caller lost, outside a prologue or an epilogue */
  enum verdict worst; /* of which want and got are the first example */
  word want[EXAMPLE_DEPTH], got[EXAMPLE_DEPTH];
};

/* Finds or adds the site. Signal-safe. */
struct site *oracle_site(word pc, const char *walker, enum code_kind kind);

/* One line of JSON for each site. */
void oracle_write_sites(FILE *out);

#pragma GCC visibility pop

#endif
