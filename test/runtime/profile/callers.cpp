// Samples have their true callers in code that has no frame pointers, and at
// any depth up to the limit of the file format.
//
// RUN: %{fresh}
// RUN: fpchain-c++ -p -O2 -fno-builtin -I%S/Inputs %s -o program
// RUN: env FPCHAIN_OUTPUT=out.data FPCHAIN_HZ=4000 ./program
// RUN: %{expect} out.data \
// RUN:   'share("copies measure main", of="measure main") > .15' \
// RUN:   'share("allocates measure main", of="measure main") > .15' \
// RUN:   'share("compare ... sorts measure main", of="compare") >= .99' \
// RUN:   'share("_Unwind_RaiseException ... catches measure", of="_Unwind_RaiseException") >= .99' \
// RUN:   'sum(share(f + " measure main") for f in ["copies", "allocates", "sorts", "catches"]) >= .98' \
// RUN:   'whole() >= .99'
// RUN: env FPCHAIN_OUTPUT=out.data ./program 5000 20
// RUN: %{expect} out.data 'share("leaf" + 5001 * " descend" + " main", of="leaf") == 1' 'whole("leaf") == 1'
// RUN: env FPCHAIN_OUTPUT=out.data ./program 9000 10
// RUN: %{expect} out.data 'depth("leaf") == 8000' 'cut("leaf") == 1'
#include "work.h"

#include <cstring>

static char from[1 << 18], to[1 << 18];

extern "C" {
BUSY(leaf)

NOINLINE void copies() {
  for (int i = 0; i < 20; i++)
    memcpy(to, from, sizeof to);
  NO_TAIL_CALL();
}

NOINLINE void allocates() {
  for (size_t i = 0; i < 5000; i++)
    free(malloc(i));
  NO_TAIL_CALL();
}

NOINLINE int compare(const void *a, const void *b) {
  return *static_cast<const int *>(a) - *static_cast<const int *>(b);
}

NOINLINE void sorts() {
  static int numbers[3000];
  for (int i = 0; i < 3000; i++)
    numbers[i] = i * 7919 % 3001;
  qsort(numbers, 3000, sizeof *numbers, compare);
  NO_TAIL_CALL();
}

NOINLINE void throws() { throw 1; }

NOINLINE void catches() {
  for (int i = 0; i < 100; i++)
    try {
      throws();
    } catch (int) {
      NO_TAIL_CALL();
    }
}

NOINLINE void measure(void (*function)()) { FOR_CPU_MS(80) function(); }

NOINLINE void descend(long depth, double ms) {
  if (depth)
    descend(depth - 1, ms);
  else
    leaf(ms);
  NO_TAIL_CALL();
}
}

int main(int argc, char **argv) {
  if (argc > 2) {
    descend(strtol(argv[1], nullptr, 10), strtod(argv[2], nullptr));
    return 0;
  }
  void (*const functions[])() = {copies, allocates, sorts, catches};
  for (auto *function : functions)
    measure(function);
}
