// A longjmp and a throw through compiled frames, for the oracle's --manual.
#include "oracle.h"

#include <csetjmp>
#include <cstdio>
#include <cstring>
#include <fpchain/walk.h>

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

#ifdef LONG_WAY
// libgcc passes several frames at once, from a rethrow and from a cleanup.
NOINLINE static void plain(void (*Next)()) {
  volatile char Large[5000];
  Large[0] = 0;
  Next();
  Count = Large[0];
}

NOINLINE static void rethrower() {
  try {
    plain(middle);
  } catch (...) {
    plain([] { throw; });
  }
}

static inline void descend() { plain(rethrower); }
#else
static inline void descend() { middle(); }
#endif

NOINLINE static void both(void *) {
  if (!setjmp(Buffer))
    jumper();
  try {
    descend();
  } catch (int Value) {
    Count = Value;
  }
}

static unsigned long Doubts;

/// A walker that gives nothing where fpchain's admits a doubt. If it misses
/// only that often, no walk was wrong in silence.
extern "C" size_t certain(const void *Context, void **Pcs, size_t Max) {
  uint8_t Kinds[64];
  fpchain_walk_result Walk = fpchain_walk(Context, Pcs, Kinds, Max);
  if (Walk.end <= FPCHAIN_END_BUFFER_FULL &&
      !memchr(Kinds, FPCHAIN_ENTRY_TRUSTED, Walk.count))
    return Walk.count;
  ++Doubts;
  return 0;
}

int main() {
  both(nullptr); // the first throw spends its time in the loader
  oracle_run(both, nullptr);
  printf("doubts=%lu\n", Doubts);
}
