// What later passes add after the locals are freed, or after a return, passes
// the final check.
// DEFINE: %{cc} = fpchain-cc %{a64} -fPIC -mllvm -verify-machineinstrs -S %s -o -
// RUN: %{cc} -O2 | FileCheck %s --check-prefix=GOT
// RUN: %{cc} -O2 -mbranch-protection=bti -mllvm -aarch64-min-jump-table-entries=4 \
// RUN:   | FileCheck %s --check-prefix=BTI
// RUN: %{cc} -O2 -moutline | FileCheck %s --check-prefix=OUTLINE
// RUN: %{cc} -O2 -march=armv8.3-a -mbranch-protection=pac-ret \
// RUN:   -mharden-sls=all | FileCheck %s --check-prefix=SLS

extern long global;
void fill(long *);

#define RARELY_FILL(x)                                                         \
  if (__builtin_expect((x) & 64, 0)) {                                         \
    long local;                                                                \
    fill(&local);                                                              \
    (x) = local;                                                               \
  }
#define MIX(x) (x) *= (x), (x) ^= (x) >> 7, (x) *= (x), (x) ^= (x) >> 9

// GOT-LABEL: address:
// GOT:       :got_lo12:global
// GOT:       ret
// GOT:       sub sp, sp,
// SLS-LABEL: address:
// SLS:       retaa
// SLS-NEXT:  dsb sy
// SLS:       sub sp, sp,
long *address(long x) {
  RARELY_FILL(x)
  MIX(x);
  return &global + x;
}

// BTI-LABEL: table:
// BTI:       bl fill
// BTI:       mov sp, x29
// BTI:       {{bti j|hint #36}}
long table(long which, long x) {
  switch (which) { // NOLINT(bugprone-switch-missing-default-case)
  case 0:
    x *= 3;
  case 1: {
    long array[4];
    fill(array);
    x += array[0];
  }
  case 2:
    x ^= 5;
  case 3:
    x *= x;
  case 4:
    x -= 7;
  case 5:
    x /= 3;
  }
  return x;
}

// OUTLINE-LABEL: first:
// OUTLINE-NOT:   OUTLINED_FUNCTION
// OUTLINE:       ret
// OUTLINE:       sub sp, sp,
#define MIXER(name)                                                            \
  long name(long x) {                                                          \
    RARELY_FILL(x)                                                             \
    MIX(x), MIX(x);                                                            \
    return x + __COUNTER__ + 1;                                                \
  }
MIXER(first)
MIXER(second)
MIXER(third)
MIXER(fourth)
