/* Calls functions that begin with each kind of instruction, under a stream of
   signals and with faults, and prints how many calls it has made. */
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

#define FUNCTION(name, code)                                                   \
  __asm__(".text\n.globl " #name "\n.type " #name ",%function\n" #name         \
          ":.cfi_startproc\n" code "\n.cfi_endproc\n.size " #name              \
          ",.-" #name);                                                        \
  long name(long)

long seven = 7;
#ifdef __x86_64__
#define PC(context) ((context)->uc_mcontext.gregs[REG_RIP])
FUNCTION(helper, "lea 7(%rdi), %rax; ret");
FUNCTION(saves, "push %r12; .cfi_adjust_cfa_offset 8; lea 7(%rdi), %rax;"
                "pop %r12; .cfi_adjust_cfa_offset -8; ret");
FUNCTION(lands, "endbr64; jmp helper");
FUNCTION(adds, "add $7, %rdi; mov %rdi, %rax; ret");
FUNCTION(relative, "mov seven(%rip), %rax; add %rdi, %rax; ret");
FUNCTION(jumps, "jmp helper");
FUNCTION(branches, "jz 1f; nop; 1: jmp helper");
FUNCTION(calls, "call helper; ret");
FUNCTION(loads, "mov (%rdi), %rax; ret");
FUNCTION(unmovable, "syscall; ret");
#else
#define PC(context) ((context)->uc_mcontext.pc)
FUNCTION(helper, "add x0, x0, 7; ret");
FUNCTION(saves, "stp x29, x30, [sp, -16]!; .cfi_adjust_cfa_offset 16;"
                "add x0, x0, 7; ldp x29, x30, [sp], 16;"
                ".cfi_adjust_cfa_offset -16; ret");
FUNCTION(lands, "hint 34; b helper");
FUNCTION(adds, "add x0, x0, 7; ret");
FUNCTION(relative,
         "adrp x1, seven; ldr x1, [x1, :lo12:seven]; add x0, x0, x1; ret");
FUNCTION(jumps, "b helper");
FUNCTION(branches, "tbz x0, 0, 1f; nop; 1: b helper");
FUNCTION(calls, "ldr x1, 1f; add x0, x0, x1; ret; 1: .quad 7");
FUNCTION(loads, "ldr x0, [x0]; ret");
FUNCTION(unmovable, "svc 0; ret");
#endif

extern char __executable_start[], etext[];
static volatile long in_handlers, traps, is_retried;
static long *page;
static sigjmp_buf escape;

static void check(int holds) {
  if (!holds)
    abort();
}

static void on_timer(int signal, siginfo_t *info, void *context) {
  char *pc = (char *)PC((ucontext_t *)context);
  check(info->si_code == SI_KERNEL && pc > __executable_start && pc < etext);
  in_handlers += adds(1) == 8;
}

static void on_trap(int signal) { traps += adds(1) == 8; }

static void on_fault(int signal, siginfo_t *info, void *context) {
  check(info->si_addr == page && PC((ucontext_t *)context) == (long)loads);
  if (!is_retried)
    siglongjmp(escape, 1);
  mprotect(page, 4096, PROT_READ);
}

int main(int argc, char **argv) {
  long (*const all[])(long) = {saves, lands,    adds, relative,
                               jumps, branches, calls};
  enum { Rounds = 1000, Faults = 20 };
  struct sigaction action = {.sa_sigaction = on_timer, .sa_flags = SA_SIGINFO};
  sigaction(SIGALRM, &action, NULL);
  action.sa_sigaction = on_fault;
  sigaction(SIGSEGV, &action, NULL);
  signal(SIGTRAP, on_trap);

  long gap = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
  struct itimerval often = {{0, gap}, {0, gap}}, never = {{0, 0}, {0, 0}};
  setitimer(ITIMER_REAL, &often, NULL);
  for (long i = 0; i < Rounds; i++)
    for (int f = 0; f < 7; f++)
      check(all[f](i) == i + 7);
  setitimer(ITIMER_REAL, &never, NULL);

  page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (volatile int i = 0; i < Faults; i++) {
    is_retried = i % 4 == 3;
    mprotect(page, 4096, PROT_NONE);
    if (!sigsetjmp(escape, 1))
      check(loads((long)page) == 0);
    raise(SIGTRAP);
  }
  check(traps == Faults);
  printf("calls %ld\n", 7 * Rounds + in_handlers + 2 * Faults);
}
