// A smashed stack ends the walk with a reason: first each kind of damage, then
// seeded random damage. `corrupt COUNT SEED` runs a longer campaign.
// RUN: %{each-target}
// RUN: fpchain-cc %{walk} --frames=calls -static %s -o %t && %t 20000 2
#include "recorded.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#ifdef __arm__
enum { LINK = -3, RETURN = -1 };
#else
enum { LINK = 0, RETURN = 1 };
#endif
enum { DEPTH = 12, PAGE = 1 << 16 };

static uintptr_t *records[DEPTH + 1], *stack_top;
static char *guard, *unmapped;
static long rounds = 2000;
static uint64_t state = 1;

static uintptr_t random_word(void) {
  state = state * 6364136223846793005U + 1442695040888963407U;
  return state ^ state >> 32;
}

// Damage to record 3 leaves the entries before it as they were.
NOINLINE static void expect(int slot, uintptr_t value, enum fpchain_end end) {
  struct trace good, bad;
  TAKE(good, NULL);
  volatile uintptr_t *word = records[3] + slot, saved = *word;
  *word = value;
  TAKE(bad, NULL);
  *word = saved;
  REQUIRE(bad.result.end == end && bad.result.count < good.result.count);
  for (size_t i = 1; i < 5; i++)
    REQUIRE(bad.pcs[i] == good.pcs[i]);
}

NOINLINE static void each_kind(void) {
  uintptr_t links[] = {0,
                       8,
                       (uintptr_t)records[3],
                       (uintptr_t)records[1],
                       (uintptr_t)(guard + 64),
                       (uintptr_t)(unmapped + 64),
                       (uintptr_t)0x4141414141414141,
                       UINTPTR_MAX - 7};
  for (size_t i = 0; i < sizeof links / sizeof *links; i++)
    expect(LINK, links[i], FPCHAIN_END_CORRUPT);
  expect(RETURN, 16, FPCHAIN_END_CORRUPT);
  expect(RETURN, UINTPTR_MAX, FPCHAIN_END_CORRUPT);
  expect(RETURN, (uintptr_t)guard + 64, FPCHAIN_END_CORRUPT);
  expect(RETURN, (uintptr_t)&state, FPCHAIN_END_UNKNOWN_CODE);
}

// Random words rarely get past the first check, so most values are plausible.
static uintptr_t hostile_word(const uintptr_t *low, size_t words) {
  uintptr_t near = random_word() % 8192 - 4096;
  switch (random_word() % 8) {
  case 0:
    return random_word();
  case 1:
    return (uintptr_t)guard + near;
  case 2:
    return (uintptr_t)qsort + random_word() % 500000;
  case 3:
    return (uintptr_t)each_kind + near;
  case 4:
    return low[random_word() % words] + near % 16;
  case 5:
    return (uintptr_t)(low + random_word() % words);
  default:
    return low[random_word() % words];
  }
}

NOINLINE static void smash(uintptr_t *low, const ucontext_t *context) {
  size_t words = stack_top - low;
  for (long round = 0; round < rounds; round++) {
    enum { MAX_HITS = 40 };
    volatile uintptr_t *places[MAX_HITS];
    uintptr_t saved[MAX_HITS];
    size_t hits = 1 + random_word() % MAX_HITS;
    for (size_t i = 0; i < hits; i++) {
      places[i] =
          i % 4 ? low + random_word() % words
                : records[random_word() % DEPTH] + (i % 8 ? LINK : RETURN);
      saved[i] = *places[i];
      *places[i] = hostile_word(low, words);
    }
    ucontext_t wild = *context;
    uintptr_t *registers = (uintptr_t *)&wild.uc_mcontext;
    for (int i = 0; i < 6; i++)
      registers[random_word() % 34 % (sizeof wild.uc_mcontext / sizeof *low)] =
          hostile_word(low, words);

    struct trace t;
    errno = EDOM;
    TAKE(t, round % 2 ? &wild : NULL);
    while (hits--)
      *places[hits] = saved[hits];
    REQUIRE(errno == EDOM && t.result.count > 0);
    // No cycle goes on for as long as the buffer lasts.
    REQUIRE(t.result.end != FPCHAIN_END_BUFFER_FULL);
  }
}

static void on_signal(int number, siginfo_t *info, void *context) {
  (void)number, (void)info;
  smash(__builtin_frame_address(0), context);
}

NOINLINE static void recurse(int depth) {
  FRAME();
  records[depth] = __builtin_frame_address(0);
  if (depth) {
    recurse(depth - 1);
    return;
  }
  each_kind();
  raise(SIGUSR1);
  struct trace t;
  EXPECT_WHOLE(t, NULL);
}

static int compare(const void *a, const void *b) {
  CALLBACK();
  recurse(DEPTH);
  return a < b;
}

static void *run(void *argument) {
  CALLBACK();
  stack_top = __builtin_frame_address(0);
  int values[] = {1, 2};
  qsort(values, 2, sizeof *values, compare);
  return argument;
}

// A process's first walk takes a path of its own, and a crash handler makes no
// other.
NOINLINE static void first_walk(void) {
  void *pcs[32];
  volatile uintptr_t *link = (uintptr_t *)__builtin_frame_address(0) + LINK;
  uintptr_t saved = *link;
  *link = UINTPTR_MAX - 4095;
  size_t count = fpchain_backtrace(pcs, 32);
  *link = saved;
  REQUIRE(count == 2);
}

int main(int argc, char **argv) {
  first_walk();
  if (argc == 3) {
    rounds = strtol(argv[1], NULL, 0);
    state = strtoull(argv[2], NULL, 0);
  }
  // A thread's stack, then a guard, then a hole.
  char *stack = mmap(NULL, 7 * PAGE, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  guard = stack + 4 * PAGE;
  unmapped = guard + PAGE;
  REQUIRE(!mprotect(guard, PAGE, PROT_NONE) && !munmap(unmapped, 4096));
  struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
  sigaction(SIGUSR1, &action, NULL);

  run(NULL);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack, 4 * PAGE);
  pthread_t thread;
  REQUIRE(!pthread_create(&thread, &attributes, run, NULL));
  return pthread_join(thread, NULL);
}
