#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "storm.h"
#include "arch.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <unwind.h>

extern const char __executable_start[];
/* Stock code, whose tables may be inexact, can say so by these sections. */
extern const char __start_oracle_text[], __stop_oracle_text[];
__attribute__((weak)) extern const char __start_stock_text[],
    __stop_stock_text[];

enum { OVERWRITTEN_BYTES = 2048 };

/* By DWARF number. */
#if defined(__x86_64__)
static const int preserved[] = {3, 6, 12, 13, 14, 15};
#elif defined(__i386__)
static const int preserved[] = {3, 5, 6, 7};
#elif defined(__aarch64__)
static const int preserved[] = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29};
#else
static const int preserved[] = {4, 5, 6, 7, 8, 9, 10, 11};
#endif
enum { PRESERVED = sizeof preserved / sizeof *preserved };

static volatile enum { IDLE, WAITING, STEPPING, PAUSED, RETURNED } phase;
static word entry, returns_to, on_entry[PRESERVED];

static void die(const char *problem, word pc) {
  dprintf(2, "storm: %s at offset %#lx\n", problem,
          (unsigned long)(pc - (word)__executable_start));
  _exit(1);
}

#ifdef __arm__
static void check_unwinding(word pc) { (void)pc; }
#else
static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *out) {
  const char **problem = out;
  if (code_address(_Unwind_GetIP(context)) != returns_to)
    return _URC_NO_REASON;
  *problem = NULL;
  for (int i = 0; i < PRESERVED; i++)
    if (_Unwind_GetGR(context, preserved[i]) != on_entry[i])
      *problem = "the unwinder does not recover a saved register";
  return _URC_END_OF_STACK;
}

/* lld describes no PLT. */
static void check_unwinding(word pc) {
  if ((pc >= (word)__start_oracle_text && pc < (word)__stop_oracle_text) ||
      (pc >= (word)__start_stock_text && pc < (word)__stop_stock_text) ||
      !_Unwind_FindEnclosingFunction((void *)(pc + 1)))
    return;
  const char *problem = "the unwinder does not reach the caller";
  _Unwind_Backtrace(visit, (void *)&problem);
  if (problem)
    die(problem, pc);
}
#endif

static void on_step(int number, siginfo_t *info, void *context) {
  (void)number, (void)info;
  struct state now = context_state(context);
  if (phase == WAITING && now.pc == entry) {
    phase = STEPPING;
    returns_to = return_address(now);
    for (int i = 0; i < PRESERVED; i++)
      on_entry[i] = context_register(context, preserved[i]);
  }
  if (phase == STEPPING && now.pc == returns_to) {
    phase = RETURNED;
    for (int i = 0; i < PRESERVED; i++)
      if (context_register(context, preserved[i]) != on_entry[i])
        die("a saved register is not restored", entry);
  }
  if (phase == STEPPING) {
    memset((char *)now.sp - RED_ZONE_BYTES - OVERWRITTEN_BYTES, 0xa5,
           OVERWRITTEN_BYTES);
    check_unwinding(now.pc);
  }
  set_stepping(context, phase == WAITING || phase == STEPPING);
}

void storm_begin(void (*function)(void)) {
  static char stack[1 << 17];
  if (!entry) {
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGTRAP,
              &(struct sigaction){.sa_sigaction = on_step,
                                  .sa_flags = SA_SIGINFO | SA_ONSTACK},
              NULL);
  }
  entry = code_address((word)function);
  phase = WAITING;
  raise(SIGTRAP);
}

void storm_end(void) {
  if (phase == WAITING)
    die("the function was not entered", entry);
  phase = IDLE;
}

void storm_pause(void) {
  if (phase == STEPPING)
    phase = PAUSED;
}

void storm_resume(void) {
  if (phase != PAUSED)
    return;
  phase = STEPPING;
  raise(SIGTRAP);
}
