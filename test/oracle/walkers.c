/* perf's plain loop, and adapters for other people's unwinders. */
#include "walkers.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <unwind.h>

#if defined(__x86_64__) && __has_include(<libunwind.h>)
#define HAVE_LIBUNWIND
#define UNW_LOCAL_ONLY
#include <libunwind.h>
#endif

size_t oracle_walk_records(const struct sample *sample, void **pcs,
                           size_t max) {
  size_t count = 0;
  pcs[count++] = (void *)sample->pc;
  /* The main stack may have grown since its bounds were read. */
  word floor =
      sample->sp < sample->stack.begin ? sample->sp : sample->stack.begin;
  for (word fp = sample->fp; count < max && fp % sizeof(word) == 0;) {
    word link = fp + sample->layout.previous_fp_offset;
    word slot = fp + sample->layout.return_address_offset;
    if (link < floor || link > slot || slot >= sample->stack.end)
      break;
    pcs[count++] = (void *)code_address(*(word *)slot);
    floor = slot + sizeof(word);
    fp = *(word *)link;
  }
  return count;
}

bool oracle_record_is_released(const struct sample *sample) {
  return sample->fp + sample->layout.previous_fp_offset < sample->sp;
}

#ifndef __arm__ /* There libgcc reads EHABI, which describes only calls. */

/* These libraries trust the tables, and crash where the tables are wrong. */
static sigjmp_buf recovery;
static volatile bool guarded;

static void on_fault(int number) {
  if (guarded)
    siglongjmp(recovery, 1);
  signal(number, SIG_DFL);
}

static void catch_faults(void) {
  struct sigaction action = {.sa_handler = on_fault, .sa_flags = SA_NODEFER};
  sigaction(SIGSEGV, &action, NULL);
  sigaction(SIGBUS, &action, NULL);
}

static size_t guard(walk_function *walk, const void *context, void **pcs,
                    size_t max) {
  volatile size_t count = 0;
  guarded = true;
  if (!sigsetjmp(recovery, 0))
    count = walk(context, pcs, max);
  guarded = false;
  return count;
}

struct collector {
  word first, *pcs;
  size_t count, max;
};

static _Unwind_Reason_Code collect(struct _Unwind_Context *frame, void *data) {
  struct collector *collector = data;
  word pc = _Unwind_GetIP(frame);
  if (collector->count || pc == collector->first)
    collector->pcs[collector->count++] = pc;
  return collector->count < collector->max ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* Starts in the signal handler, and skips to the interrupted frame. */
static size_t run_libgcc(const void *context, void **pcs, size_t max) {
  struct collector collector = {context_state(context).pc, (word *)pcs, 0, max};
  _Unwind_Backtrace(collect, &collector);
  return collector.count;
}

static size_t walk_libgcc(const void *context, void **pcs, size_t max) {
  return guard(run_libgcc, context, pcs, max);
}

static walk_function *load_libgcc(void) {
  /* Its one-time set-up must not be what the handler interrupts. */
  word pc;
  _Unwind_Backtrace(collect, &(struct collector){0, &pc, 0, 1});
  catch_faults();
  return walk_libgcc;
}
#endif

#ifdef HAVE_LIBUNWIND
static __typeof__(unw_init_local2) *init_cursor;
static __typeof__(unw_get_reg) *get_register;
static __typeof__(unw_step) *step_cursor;

static size_t run_libunwind(const void *context, void **pcs, size_t max) {
  unw_cursor_t cursor;
  size_t count = 0;
  if (init_cursor(&cursor, (unw_context_t *)context, UNW_INIT_SIGNAL_FRAME))
    return 0;
  do
    get_register(&cursor, UNW_REG_IP, (unw_word_t *)&pcs[count++]);
  while (count < max && step_cursor(&cursor) > 0);
  return count;
}

static size_t walk_libunwind(const void *context, void **pcs, size_t max) {
  return guard(run_libunwind, context, pcs, max);
}

/* Weak, so that a static program links without a warning about it. */
#pragma weak dlopen

/* Linking it would replace the unwinder that the program throws with. */
static walk_function *load_libunwind(void) {
  void *library = dlopen ? dlopen("libunwind.so.8", RTLD_NOW) : NULL;
  if (!library)
    oracle_die("oracle: cannot load libunwind.so.8");
  init_cursor = dlsym(library, "_ULx86_64_init_local2");
  get_register = dlsym(library, "_ULx86_64_get_reg");
  step_cursor = dlsym(library, "_ULx86_64_step");
  catch_faults();
  return walk_libunwind;
}
#endif

walk_function *oracle_find_walker(const char *name) {
#ifndef __arm__
  if (strcmp(name, "libgcc") == 0)
    return load_libgcc();
#endif
#ifdef HAVE_LIBUNWIND
  if (strcmp(name, "libunwind") == 0)
    return load_libunwind();
#endif
  if (strcmp(name, "fpchain") == 0)
    name = "fpchain_backtrace_context";
  const struct function *function = oracle_function_named(name);
  if (!function)
    oracle_die("oracle: no walker '%s' on this target or in the program; if it "
               "is in an archive, link with -u %s",
               name, name);
  return (walk_function *)function->callable;
}
