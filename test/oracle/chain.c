/* The chain checker. See chain.h. */
#include "chain.h"
#include "walkers.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MAX_NAMES = 64 };

/* The optimizer's clones have suffixes, as in f.llvm.123 and f.cold. */
static bool matches(const char *symbol, const char *name, int length) {
  if (length == 1 && *name == '*')
    return true;
  if (strncmp(symbol, name, length) == 0)
    return !symbol[length] || symbol[length] == '.';
  if (strncmp(symbol, "_Z", 2) != 0)
    return false;
  char mangled[256];
  snprintf(mangled, sizeof mangled, "%d%.*s", length, length, name);
  return strstr(symbol, mangled);
}

static const char *name_of(void *const *pcs, size_t index) {
  word pc = (word)pcs[index] - (index > 0);
  if (!oracle_module_at(pc))
    oracle_load_program();
  return oracle_name_at(pc);
}

static bool begins_with(const char *names, void *const *pcs, size_t index,
                        size_t count) {
  if (!*names)
    return true;
  if (index == count)
    return false;
  int length = strcspn(names, " ");
  const char *rest = names + length + strspn(names + length, " ");
  if (strncmp(names, "... ", 4) == 0)
    return begins_with(rest, pcs, index, count) ||
           begins_with(names, pcs, index + 1, count);
  return matches(name_of(pcs, index), names, length) &&
         begins_with(rest, pcs, index + 1, count);
}

static void check(const char *names, word pc, word sp, word fp, word r7) {
  if (!oracle_module_at(pc))
    oracle_load_program();
  struct sample sample = {pc, sp, fp, oracle_stack_at(sp),
                          oracle_layout_at(pc)};
  if (strcmp(sample.layout.name, "r7") == 0)
    sample.fp = r7;
  void *pcs[MAX_NAMES];
  size_t count = oracle_record_is_released(&sample)
                     ? oracle_walk_records(&sample, pcs, 1)
                     : oracle_walk_records(&sample, pcs, MAX_NAMES);

  if (begins_with(names, pcs, 0, count))
    return;
  fprintf(stderr, "chain: want %s\nchain: got ", names);
  for (size_t i = 0; i < count; i++)
    fprintf(stderr, " %s", name_of(pcs, i));
  oracle_die(" (layout %s)", sample.layout.name);
}

__attribute__((used, visibility("hidden"))) void
oracle_check_call(const char *names, word pc, word sp, word fp, word r7) {
  check(names, code_address(pc) - 1, sp, fp, r7);
}

/* No record of the checker's own may stand in for its caller's. */
__attribute__((naked)) void chain_expect(const char *names) {
  __asm__(ENTRY_STUB);
}

static const char *names_at_fault;

static void on_fault(int number, siginfo_t *info, void *context) {
  (void)number, (void)info;
  struct state at = context_state(context);
  unsigned fp = fpchain_describe_layout(DEFAULT_LAYOUT).dwarf_register;
  check(names_at_fault, at.pc, at.sp, context_register(context, fp),
        context_register(context, 7));
  fflush(stdout);
  _exit(0);
}

void chain_expect_at_fault(const char *names) {
  names_at_fault = names;
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
  sigaction(SIGSEGV, &action, NULL);
}

__attribute__((destructor)) static void require_fault(void) {
  if (names_at_fault)
    oracle_die("chain: the expected fault did not happen");
}

void chain_expect_value(const char *what, long got, long want) {
  if (got != want)
    oracle_die("chain: %s is %#lx, not %#lx", what, got, want);
}
