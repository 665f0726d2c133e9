// usage: turns DEPTH MILLISECONDS [altstack]
// Two callers take turns above one recursion, each with a leaf of its own. So a
// stack that is pieced together from two moments shows.
#include "work.h"

#include <csignal>
#include <cstring>

static char from[1 << 16], to[1 << 16];
static volatile size_t size = sizeof from;

extern "C" {
BUSY(spin)

NOINLINE int compare(const void *a, const void *b) {
  return *static_cast<const int *>(a) - *static_cast<const int *>(b);
}

NOINLINE void handler(int) {
  spin(1);
  NO_TAIL_CALL();
}

NOINLINE void thrower() { throw 1; }

NOINLINE void copies() {
  for (int i = 0; i < 500; i++) {
    memcpy(to, from, size);
    __asm__ volatile("" ::"r"(to) : "memory");
  }
}

NOINLINE void allocates() {
  for (int i = 0; i < 30000; i++) {
    void *volatile block = malloc(2000 + i % 999);
    free(block);
  }
}

NOINLINE void sorts() {
  static int values[10000];
  for (unsigned i = 0; i < 10000; i++)
    values[i] = static_cast<int>(i * 7919 % 10007);
  qsort(values, 10000, sizeof *values, compare);
  NO_TAIL_CALL();
}

NOINLINE void throws() {
  for (int i = 0; i < 500; i++)
    try {
      thrower();
    } catch (int) {
      NO_TAIL_CALL();
    }
}

NOINLINE void signals() { REQUIRE(!raise(SIGUSR1)); }

#define TURN(name)                                                             \
  NOINLINE void leaf_##name() {                                                \
    copies(), allocates(), sorts(), throws(), signals();                       \
    __asm__ volatile("" ::"r"(#name));                                         \
  }                                                                            \
  NOINLINE void caller_##name(long depth) {                                    \
    recurse(depth, leaf_##name);                                               \
    NO_TAIL_CALL();                                                            \
  }

// NOLINTNEXTLINE(misc-no-recursion)
NOINLINE void recurse(long depth, void (*leaf)()) {
  char frame[184];
  __asm__ volatile("" ::"r"(frame) : "memory");
  depth > 1 ? recurse(depth - 1, leaf) : leaf();
  NO_TAIL_CALL();
}

TURN(a)
TURN(b)
}

int main(int argc, char **argv) {
  static char room[1 << 16];
  stack_t alternate = {room, 0, sizeof room};
  struct sigaction action = {};
  action.sa_handler = handler;
  action.sa_flags = argc > 3 ? SA_ONSTACK : 0;
  REQUIRE(argc > 2 && !sigaltstack(&alternate, nullptr) &&
          !sigaction(SIGUSR1, &action, nullptr));
  long depth = strtol(argv[1], nullptr, 10);
  puts("ready");
  fflush(stdout);
  FOR_CPU_MS(strtod(argv[2], nullptr)) {
    caller_a(depth);
    caller_b(depth);
  }
}
