// A longjmp and a throw through compiled frames, for the oracle's --manual.
#include "oracle.h"

#include <csetjmp>

#define NOINLINE __attribute__((noinline))

static std::jmp_buf Buffer;
static volatile int Count;

struct Cleanup {
  ~Cleanup() { Count = Count + 1; }
};

NOINLINE static void jumper() { std::longjmp(Buffer, 1); }
NOINLINE static void thrower() { throw 1; }

NOINLINE static void middle() {
  Cleanup C;
  thrower();
}

NOINLINE static void both(void *) {
  if (!setjmp(Buffer))
    jumper();
  try {
    middle();
  } catch (int Value) {
    Count = Value;
  }
}

int main() {
  both(nullptr); // the first throw spends its time in the loader
  oracle_run(both, nullptr);
}
