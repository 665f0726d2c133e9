/* Link with -Wl,--wrap=main. Runs main with known values in the callee-saved
 * registers, and takes a signal after every instruction. In the program's own
 * code, libgcc's unwinder must then recover those values from the tables, and
 * the stack must be aligned at each call. The signal also overwrites whatever
 * lies below the red zone.
 */
#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

int stepped_main(int argc, char **argv);
extern const char main_returned[], stepping_ends[], __executable_start[],
    etext[];

/* Each register holds its DWARF number, plus this. */
enum { KNOWN = 0x5a5a00 };

__asm__(".text\n"
        "stepped_main:\n"
        "  .irp r, rbx, r12, r13, r14, r15\n  push %\\r\n  .endr\n"
        "  mov $0x5a5a03, %ebx\n"
        "  .irp n, 12, 13, 14, 15\n  mov $0x5a5a00 + \\n, %r\\n\n  .endr\n"
        /* The first trap comes after the instruction that follows popf. */
        "  pushf\n  orw $0x100, (%rsp)\n  popf\n"
        "  call __real_main\n"
        "main_returned:\n"
        "  pushf\n  andw $~0x100, (%rsp)\n  popf\n"
        "  .irp r, r15, r14, r13, r12, rbx\n  pop %\\r\n  .endr\n"
        "  ret\n"
        "stepping_ends:\n");

static unsigned long steps;

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *out) {
  const char **problem = out;
  if (_Unwind_GetIP(context) != (uintptr_t)main_returned)
    return _URC_NO_REASON;
  static const int saved[] = {3, 12, 13, 14, 15};
  *problem = NULL;
  for (size_t i = 0; i < sizeof saved / sizeof *saved; i++)
    if (_Unwind_GetGR(context, saved[i]) != (uintptr_t)KNOWN + saved[i])
      *problem = "a saved register is lost";
  return _URC_END_OF_STACK;
}

static void on_step(int signal, siginfo_t *info, void *opaque) {
  (void)signal, (void)info;
  const greg_t *registers = ((ucontext_t *)opaque)->uc_mcontext.gregs;
  const char *pc = (const char *)registers[REG_RIP];
  if (pc < __executable_start || pc >= etext ||
      (pc > main_returned && pc < stepping_ends))
    return;

  steps++;
  const char *problem = "the unwinder does not reach main's caller";
  _Unwind_Backtrace(visit, (void *)&problem);
  if ((unsigned char)*pc == 0xe8 && registers[REG_RSP] % 16)
    problem = "the stack is misaligned at a call";
  if (problem) {
    dprintf(2, "%s at offset %#tx\n", problem, pc - __executable_start);
    _exit(1);
  }
}

int __wrap_main(int argc, char **argv) {
  struct sigaction action = {.sa_sigaction = on_step, .sa_flags = SA_SIGINFO};
  sigaction(SIGTRAP, &action, NULL);
  int status = stepped_main(argc, argv);
  return steps > 10 ? status : 1;
}
