/* A walk is compared as far as the return address of the stepped function; the
 * oracle did not see the calls beyond it.
 */
#include "score.h"
#include "sites.h"
#include "walkers.h"

#include <string.h>

enum { MAX_WALKERS = 6, SWITCH_LIMIT = 48 };

/* A verdict that a landing may yet overturn. While a raise switches sp and fp,
 * the stack after it is as right as the stack before it, but only the jump at
 * the end shows what that stack is.
 */
struct doubt {
  struct site *site;
  uint64_t step;
  enum verdict verdict;
  bool inherited;
  bool was_exact; /* but from a record below sp */
  word first_caller;
  uint64_t callers, outer_callers; /* hashes, with and without the first */
};

struct walker {
  const char *name;
  enum { WALK_PLAIN, WALK_TABLES, WALK_FUNCTION } method;
  walk_function *function;
  enum verdict last;
  struct doubt doubts[SWITCH_LIMIT];
  unsigned doubt_count;
};

/* Under --frames=all, the plain loop loses the caller in a short straight run
 * of instructions at each end of a function, and nowhere else.
 */
struct window {
  enum { BEFORE_LINK, LINKED, AFTER_POP } phase;
  unsigned length;
  struct site *last;
};

/* What the scorer knows of each frame of the shadow stack. */
static struct activation {
  enum code_kind callers; /* CODE_COMPILED if they all are */
  unsigned inherited;     /* a bit for each walker that was wrong at the call */
} activations[MAX_DEPTH];

static struct walker walkers[MAX_WALKERS];
static unsigned walker_count;
static struct window window;
static struct sample sample;
static bool use_code_table;
static word root_fp;
static uint64_t step;
static enum code_kind last_kind;
static word pcs[MAX_DEPTH + 2];

void oracle_add_walker(const char *name) {
  if (walker_count == MAX_WALKERS)
    oracle_die("oracle: more than %d walkers", MAX_WALKERS);
  struct walker *walker = &walkers[walker_count++];
  walker->name = name;
  walker->method = strcmp(name, "plain") == 0    ? WALK_PLAIN
                   : strcmp(name, "tables") == 0 ? WALK_TABLES
                                                 : WALK_FUNCTION;
  if (walker->method == WALK_FUNCTION)
    walker->function = oracle_find_walker(name);
}

void oracle_score_prepare(word root, word sp, bool whole_program) {
  use_code_table = !whole_program && oracle_code_at(root);
  sample.stack = oracle_stack_at(sp);
  sample.layout = oracle_layout_at(root);
  window = (struct window){BEFORE_LINK, 0, NULL};
}

static bool is_compiled(word pc) {
  if (use_code_table)
    return oracle_code_at(pc);
  return oracle_function_at(pc) && oracle_module_at(pc)->is_executable;
}

static enum code_kind kind_at(word pc, enum code_kind callers) {
  if (callers == CODE_ORACLE || oracle_is_own_code(pc))
    return CODE_ORACLE;
  if (!is_compiled(pc))
    return CODE_OTHER;
  return callers == CODE_COMPILED ? CODE_COMPILED : CODE_CALLBACK;
}

static size_t walk(const struct walker *walker, const ucontext_t *context,
                   size_t max) {
  if (walker->method == WALK_PLAIN)
    return oracle_walk_records(&sample, (void **)pcs, max);
  if (walker->method == WALK_TABLES)
    return oracle_walk_tables(context, sample.stack, (void **)pcs, max);
  size_t count = walker->function(context, (void **)pcs, max);
#ifdef __arm__
  for (size_t i = 0; i < count; i++)
    pcs[i] = code_address(pcs[i]);
#endif
  return count;
}

/* Whether the walk's callers are the outermost `depth` frames. */
static bool has_callers(const struct shadow *shadow, size_t depth,
                        size_t count) {
  if (count <= depth)
    return false;
  for (size_t i = 0; i < depth; i++)
    if (pcs[1 + i] != shadow->frames[depth - 1 - i].return_address)
      return false;
  return true;
}

static enum verdict judge(const struct shadow *shadow, size_t count) {
  if (!count || pcs[0] != sample.pc)
    return BROKEN;
  if (has_callers(shadow, shadow->depth, count))
    return EXACT;
  bool lost = shadow->depth == 1
                  ? sample.fp == root_fp
                  : has_callers(shadow, shadow->depth - 1, count);
  return lost ? CALLER_LOST : BROKEN;
}

static uint64_t mix(uint64_t hash, word pc) {
  return (hash ^ hash >> 29 ^ pc) * 0x9e3779b97f4a7c15;
}

/* Of the walk from pcs[first] to the root's return address; 0 without that. */
static uint64_t hash_walk(const struct shadow *shadow, size_t first,
                          size_t count) {
  uint64_t hash = 1;
  for (size_t i = first; i < count; i++) {
    hash = mix(hash, pcs[i]);
    if (pcs[i] == shadow->frames[0].return_address)
      return hash;
  }
  return 0;
}

static void resolve_doubts(struct walker *walker, const struct shadow *shadow) {
  uint64_t after = 1;
  for (size_t i = shadow->depth; i--;)
    after = mix(after, shadow->frames[i].return_address);
  const struct function *target = oracle_function_at(sample.pc);
  for (unsigned i = 0; i < walker->doubt_count && i < SWITCH_LIMIT; i++) {
    const struct doubt *doubt = &walker->doubts[i];
    /* The jumping code may stand in for the target, or seem called by it. */
    bool is_after = doubt->callers == after ||
                    (doubt->outer_callers == after &&
                     (oracle_function_at(doubt->first_caller) == target ||
                      oracle_function_at(doubt->first_caller - 1) == target));
    if (step - doubt->step > SWITCH_LIMIT || !(is_after || doubt->was_exact))
      continue;
    struct site *site = doubt->site;
    site->verdicts[doubt->verdict]--;
    site->verdicts[EXACT]++;
    site->inherited -= doubt->inherited;
    if (site->unlinked > site->verdicts[CALLER_LOST])
      site->unlinked--;
  }
}

static void keep_example(struct site *site, enum verdict verdict,
                         const struct shadow *shadow, size_t count) {
  if (verdict <= site->worst)
    return;
  site->worst = verdict;
  site->want[0] = sample.pc;
  for (size_t i = 0; i < EXAMPLE_DEPTH; i++) {
    site->got[i] = i < count ? pcs[i] : 0;
    if (i && i <= shadow->depth)
      site->want[i] = shadow->frames[shadow->depth - i].return_address;
  }
}

static void close_window(enum event event) {
  /* A call with no record, or a way out of a function that never had one. */
  bool unlinked = event == EVENT_CALL ? window.phase != LINKED
                                      : window.phase == BEFORE_LINK;
  if (unlinked && window.last && event != EVENT_LANDING)
    window.last->unlinked++;
  bool entered = event == EVENT_CALL || event == EVENT_TAIL_CALL;
  window = (struct window){entered ? BEFORE_LINK : LINKED, 0, NULL};
}

static void watch_window(struct site *site, enum verdict verdict,
                         struct state at) {
  if (verdict != CALLER_LOST) {
    if (window.phase == AFTER_POP && window.last)
      window.last->unlinked++;
    window = (struct window){LINKED, 0, NULL};
    return;
  }
  if (window.phase == LINKED)
    window.phase = AFTER_POP;
  window.last = site;
  if (++window.length > WINDOW_LIMIT ||
      (window.phase == BEFORE_LINK && is_conditional_branch(at))) {
    site->unlinked++;
    window.last = NULL;
  }
}

static void score_walker(struct walker *walker, const struct shadow *shadow,
                         const ucontext_t *context, bool inherited) {
  size_t count = walk(walker, context, shadow->depth + 2);
  enum verdict seen = judge(shadow, count), verdict = seen;
  /* The root's callers may keep anything in the register. */
  if (walker->method == WALK_PLAIN && sample.fp != root_fp &&
      oracle_record_is_released(&sample))
    verdict = BROKEN;
  walker->last = verdict;

  struct site *site = oracle_site(sample.pc, walker->name, last_kind);
  site->verdicts[verdict]++;
  if (walker->method == WALK_PLAIN)
    watch_window(site, verdict, shadow->last);
  if (verdict == EXACT)
    return;
  inherited &= verdict == BROKEN;
  site->inherited += inherited;
  keep_example(site, verdict, shadow, count);
  walker->doubts[walker->doubt_count++ % SWITCH_LIMIT] =
      (struct doubt){.site = site,
                     .step = step,
                     .verdict = verdict,
                     .inherited = inherited,
                     .was_exact = seen == EXACT,
                     .first_caller = pcs[1],
                     .callers = hash_walk(shadow, 1, count),
                     .outer_callers = hash_walk(shadow, 2, count)};
}

void oracle_score(const struct shadow *shadow, enum event event,
                  const ucontext_t *context) {
  step++;
  sample.pc = shadow->last.pc;
  sample.sp = shadow->last.sp;
  sample.fp = context_register(context, sample.layout.dwarf_register);
  if (event != EVENT_NONE)
    close_window(event);
  if (!shadow->depth)
    return;

  struct activation *activation = &activations[shadow->depth - 1];
  if (event == EVENT_CALL && shadow->depth == 1) {
    *activation = (struct activation){CODE_COMPILED, 0};
    root_fp = sample.fp;
  } else if (event == EVENT_CALL) {
    *activation = (struct activation){last_kind, 0};
    for (unsigned i = 0; i < walker_count; i++)
      activation->inherited |= (walkers[i].last != EXACT) << i;
  }
  last_kind = kind_at(sample.pc, activation->callers);

  for (unsigned i = 0; i < walker_count; i++) {
    if (event == EVENT_LANDING)
      resolve_doubts(&walkers[i], shadow);
    if (event != EVENT_NONE)
      walkers[i].doubt_count = 0;
    if (last_kind != CODE_ORACLE)
      score_walker(&walkers[i], shadow, context,
                   activation->inherited >> i & 1);
  }
}
