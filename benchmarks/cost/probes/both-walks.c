/* Samples the first thread, and takes each stack twice: by perf's plain loop
 * and by fpchain's exact walker. Preload it, or link it in. At exit it writes
 * lines to $BOTH_WALKS:
 *
 *   code START SIZE OFFSET PATH
 *   plain PC...
 *   exact PC...
 */
#define _GNU_SOURCE
#include <fpchain/walk.h>

#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#if defined __x86_64__
#define PC(c) (c).gregs[REG_RIP]
#define FP(c) (c).gregs[REG_RBP]
#elif defined __i386__
#define PC(c) (c).gregs[REG_EIP]
#define FP(c) (c).gregs[REG_EBP]
#elif defined __aarch64__
#define PC(c) (c).pc
#define FP(c) (c).regs[29]
#else /* ARM's kernel expects the apcs layout. */
#define PC(c) (c).arm_pc
#define FP(c) (c).arm_fp
#define LINK (-3)
#define RETURN (-1)
#endif
#ifndef LINK
#define LINK 0
#define RETURN 1
#endif

enum { MAX_DEPTH = 512, CAPACITY = 1 << 23, PERIOD_NS = 250000 };

/* Each stack ends with a null. */
static void *entries[CAPACITY];
static size_t used;
static char *stack_top;
static timer_t timer;

/* The timer starts anew, so that a slow walk cannot starve the program. */
static void arm(void) {
  struct itimerspec once = {{0, 0}, {0, PERIOD_NS}};
  timer_settime(timer, 0, &once, NULL);
}

static void sample(int signal, siginfo_t *info, void *context) {
  (void)signal, (void)info;
  if (used + 2 * (size_t)(MAX_DEPTH + 2) > CAPACITY)
    return;
  ucontext_t *at = context;
  entries[used++] = (void *)PC(at->uc_mcontext);
  void **record = (void **)FP(at->uc_mcontext);
  for (int depth = 1; depth < MAX_DEPTH && (char *)record > (char *)context &&
                      (char *)record < stack_top && record[RETURN];
       ++depth, record = record[LINK])
    entries[used++] = record[RETURN];
  ++used;
  used += fpchain_backtrace_context(context, entries + used, MAX_DEPTH) + 1;
  arm();
}

__attribute__((constructor)) static void start(int argc, char **argv) {
  (void)argc;
  stack_top = (char *)argv;
  struct sigaction action = {.sa_sigaction = sample,
                             .sa_flags = SA_SIGINFO | SA_RESTART};
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL,
                           .sigev_signo = SIGPROF};
  if (sigaction(SIGPROF, &action, NULL) ||
      timer_create(CLOCK_MONOTONIC, &event, &timer))
    abort();
  arm();
}

static int list_code(struct dl_phdr_info *module, size_t size, void *out) {
  (void)size;
  char *path =
      realpath(*module->dlpi_name ? module->dlpi_name : "/proc/self/exe", NULL);
  for (int i = 0; path && i < module->dlpi_phnum; ++i) {
    const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
    if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
      fprintf(out, "code %zx %zx %zx %s\n",
              (size_t)(module->dlpi_addr + segment->p_vaddr),
              (size_t)segment->p_memsz, (size_t)segment->p_offset, path);
  }
  free(path);
  return 0;
}

__attribute__((destructor)) static void finish(void) {
  signal(SIGPROF, SIG_IGN);
  const char *path = getenv("BOTH_WALKS");
  FILE *out = path ? fopen(path, "w") : NULL;
  if (!out)
    abort();
  dl_iterate_phdr(list_code, out);
  for (size_t i = 0, stacks = 0; i < used; ++i) {
    fputs(stacks++ % 2 ? "exact" : "plain", out);
    for (; entries[i]; ++i)
      fprintf(out, " %zx", (size_t)entries[i]);
    fputc('\n', out);
  }
  fclose(out);
}
