/* Checks a walk against return addresses that the functions themselves have
 * recorded. That needs no symbols, so it works in any link, under any libc.
 */
#ifndef FPCHAIN_TEST_WALK_RECORDED_H
#define FPCHAIN_TEST_WALK_RECORDED_H

#include <fpchain.h>

#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))
#define REQUIRE(condition)                                                     \
  ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))

enum { MAX_ENTRIES = 256 };

struct shadow {
  uintptr_t pc;
  int foreign; /* unrecorded frames may lie between this one and the next */
  struct shadow *outer;
};

struct trace {
  void *pcs[MAX_ENTRIES];
  uint8_t kinds[MAX_ENTRIES];
  struct fpchain_walk_result result;
};

static __thread struct shadow *volatile innermost;

static inline void fail(const char *file, int line, const char *what) {
  fprintf(stderr, "%s:%d: failed: %s\n", file, line, what);
  _Exit(1);
}

static inline void leave(struct shadow *entry) { innermost = entry->outer; }

static inline uintptr_t without_mode(const void *pc) {
#ifdef __arm__
  return (uintptr_t)pc & ~(uintptr_t)1;
#else
  return (uintptr_t)pc;
#endif
}

#define RECORD(foreign)                                                        \
  __attribute__((cleanup(leave))) struct shadow own = {                        \
      without_mode(__builtin_return_address(0)), foreign, innermost};          \
  __asm__ volatile("" : : "r"(&own) : "memory");                               \
  innermost = &own

/* The first line of a function whose caller also has one of these lines. */
#define FRAME() RECORD(0)
/* The first line of one that other code calls. */
#define CALLBACK() RECORD(1)

/* Whether the walk holds the recorded frames from `start` on, in order and with
 * no others between them but where foreign code runs.
 */
static inline int matches_from(const struct trace *t, size_t start) {
  const struct shadow *want = innermost;
  int may_skip = 0;
  for (size_t i = start; want && i < t->result.count; i++) {
    if (t->kinds[i] == FPCHAIN_ENTRY_INTERPRETED)
      continue;
    if ((uintptr_t)t->pcs[i] == want->pc) {
      may_skip = want->foreign;
      want = want->outer;
    } else if (!may_skip) {
      return 0;
    }
  }
  return !want;
}

/* A signal may find a function that has yet to record itself. */
static inline int matches(const struct trace *t) {
  for (size_t start = 0; start < t->result.count; start++)
    if (matches_from(t, start))
      return 1;
  return 0;
}

static inline size_t count_kind(const struct trace *t, int kind) {
  size_t count = 0;
  for (size_t i = 0; i < t->result.count; i++)
    count += t->kinds[i] == kind;
  return count;
}

static inline void judge(const struct trace *t, enum fpchain_end end,
                         const char *file, int line) {
  if (t->result.end == end && matches(t))
    return;
  fprintf(stderr, "got (%s):", fpchain_end_name(t->result.end));
  for (size_t i = 0; i < t->result.count; i++)
    fprintf(stderr, " %p", t->pcs[i]);
  fprintf(stderr, "\nwant (%s):", fpchain_end_name(end));
  for (const struct shadow *s = innermost; s; s = s->outer)
    fprintf(stderr, " %p%s", (void *)s->pc, s->foreign ? " ..." : "");
  fputc('\n', stderr);
  fail(file, line, "the stack is as recorded");
}

#define TAKE(t, context)                                                       \
  ((t).result = fpchain_walk(context, (t).pcs, (t).kinds, MAX_ENTRIES))

/* Walks twice, so that the second walk comes from the cache. */
#define EXPECT_END(t, context, end)                                            \
  for (int round = 0; round < 2; round++)                                      \
  TAKE(t, context), judge(&(t), end, __FILE__, __LINE__)

#define EXPECT_WHOLE(t, context) EXPECT_END(t, context, FPCHAIN_END_COMPLETE)

#endif
