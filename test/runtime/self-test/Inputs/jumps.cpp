// Calls, a callback from libc, a longjmp and a throw.
#include "chain.h"

#include <csetjmp>
#include <cstdlib>
#include <cstring>

extern "C" {
static volatile int sink;
static std::jmp_buf target;

NOINLINE int leaf(int x) { return x + sink; }

NOINLINE int recurse(int depth) {
  int result = depth ? recurse(depth - 1) : leaf(1);
  sink = result;
  return result;
}

NOINLINE int sibling(int x) { return recurse(x + 1); }

NOINLINE int compare(const void *a, const void *b) {
  return leaf(*static_cast<const int *>(a)) - *static_cast<const int *>(b);
}

NOINLINE void escape(int depth, bool throws) {
  if (depth)
    escape(depth - 1, throws);
  else if (throws)
    throw 1;
  else if (!sink)
    _longjmp(target, 1);
  NO_TAIL_CALL();
}

NOINLINE void catcher(bool throws) {
  try {
    if (!_setjmp(target))
      escape(2, throws);
  } catch (int thrown) {
    sink = thrown;
  }
  sink = sibling(2);
}
}

int main(int argc, char **argv) {
  catcher(argc > 1 && std::strcmp(argv[1], "throw") == 0);
  int values[] = {3, 1, 2};
  std::qsort(values, 3, sizeof *values, compare);
  return 0;
}
