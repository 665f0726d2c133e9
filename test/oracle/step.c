/* Runs the program one instruction at a time, from a SIGTRAP handler. It does
 * nothing unless run.py has set the ORACLE_ variables.
 */
#include "oracle.h"
#include "score.h"
#include "sites.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile enum { IDLE, SEEKING_ROOT, STEPPING } phase;
static word root, exit_address;
static struct shadow shadow;
static const char *output_path;
static pid_t stepped_process;

static void on_trap(int number, siginfo_t *info, void *context) {
  (void)number, (void)info;
  int saved_errno = errno;
  struct state now = context_state(context);
  if (phase == SEEKING_ROOT && now.pc == root) {
    phase = STEPPING;
    oracle_shadow_start(&shadow, now);
    oracle_score(&shadow, EVENT_CALL, context);
  } else if (phase == STEPPING && now.pc == exit_address) {
    phase = IDLE;
  } else if (phase == STEPPING && now.pc != shadow.last.pc) {
    /* x86 traps after each round of a repeated string instruction. */
    oracle_score(&shadow, oracle_shadow_step(&shadow, now), context);
    if (!shadow.depth)
      phase = IDLE;
  }
  set_stepping(context, phase != IDLE);
  errno = saved_errno;
}

static void start(word function) {
  /* The handler must leave the stack below sp as it is. */
  static char handler_stack[1 << 18];
  sigaltstack(
      &(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack},
      NULL);
  struct sigaction action = {.sa_sigaction = on_trap,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK};
  sigaction(SIGTRAP, &action, NULL);
  oracle_load_program();
  root = code_address(function);
  oracle_score_prepare(root, (word)&action, getenv("ORACLE_WHOLE_PROGRAM"));
  phase = SEEKING_ROOT;
  raise(SIGTRAP);
}

void oracle_run(void (*function)(void *), void *argument) {
  if (output_path && phase == IDLE)
    start((word)function);
  function(argument);
  __asm__ volatile(""); /* The root returns here, not to the caller. */
}

__attribute__((constructor)) static void set_up(void) {
  char *walkers = getenv("ORACLE_WALKERS");
  output_path = getenv("ORACLE_OUTPUT");
  if (!walkers || !output_path)
    return;
  stepped_process = getpid();
  oracle_load_program();
  char *rest = strdup(walkers);
  for (char *name; (name = strsep(&rest, ","));)
    oracle_add_walker(name);
  const struct function *function = oracle_function_named("exit");
  exit_address = function ? function->range.begin : 0;
  if (getenv("ORACLE_MANUAL"))
    return;
  function = oracle_function_named("main");
  if (!function)
    oracle_die("oracle: the program has no symbol 'main'");
  start(function->callable);
}

__attribute__((destructor)) static void write_results(void) {
  if (getpid() != stepped_process)
    return;
  phase = IDLE;
  FILE *out = fopen(output_path, "w");
  if (!out)
    oracle_die("oracle: cannot write %s", output_path);
  oracle_write_sites(out);
  fclose(out);
}
