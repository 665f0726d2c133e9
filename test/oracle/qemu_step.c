/* A qemu-user plugin that gives ARM and AArch64 programs x86's trap flag.
 *
 * qemu's gdb stub discards all translated code at each stop, which makes it far
 * too slow to run a walker at every instruction. But qemu delivers a host
 * signal to its guest between translation blocks, and with -singlestep a block
 * is one instruction. So a signal raised as a block starts arrives just after
 * that instruction, with a real signal frame.
 */
#include "qemu_step.h"

#include <signal.h>
#include <stddef.h>
#include <stdint.h>

/* Version 1 of qemu's plugin interface. Debian does not install its header. */
struct qemu_plugin_tb;
uint64_t qemu_plugin_tb_vaddr(const struct qemu_plugin_tb *);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t,
                                           void (*)(uint64_t,
                                                    struct qemu_plugin_tb *));
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *,
                                          void (*)(unsigned, void *), int,
                                          void *);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t,
                                          void (*)(uint64_t, unsigned, int64_t,
                                                   uint64_t, uint64_t, uint64_t,
                                                   uint64_t, uint64_t, uint64_t,
                                                   uint64_t, uint64_t));
void qemu_plugin_register_vcpu_syscall_ret_cb(uint64_t,
                                              void (*)(uint64_t, unsigned,
                                                       int64_t, int64_t));
int qemu_plugin_version = 1;

/* Each guest thread is a host thread. */
static _Thread_local struct {
  enum { IDLE, REQUESTING, IN_HANDLER, STEPPING } phase;
  uint32_t begin, size;
} thread __attribute__((tls_model("initial-exec")));

static void trap(void) {
  thread.phase = IDLE;
  raise(SIGTRAP);
}

static void on_instruction(unsigned cpu, void *address) {
  (void)cpu;
  if (thread.phase == STEPPING &&
      (uint32_t)(uintptr_t)address - thread.begin >= thread.size)
    trap();
}

static void on_translation(uint64_t id, struct qemu_plugin_tb *block) {
  (void)id;
  void *address = (void *)(uintptr_t)qemu_plugin_tb_vaddr(block);
  qemu_plugin_register_vcpu_tb_exec_cb(block, on_instruction, 0, address);
}

static void on_syscall(uint64_t id, unsigned cpu, int64_t number, uint64_t a1,
                       uint64_t a2, uint64_t a3, uint64_t a4, uint64_t a5,
                       uint64_t a6, uint64_t a7, uint64_t a8) {
  (void)id, (void)cpu, (void)number;
  (void)a4, (void)a5, (void)a6, (void)a7, (void)a8;
  if (thread.phase != IDLE || a1 != QEMU_STEP_REQUEST)
    return;
  /* qemu sign-extends a 32-bit guest's arguments, so use the low halves. */
  thread.phase = REQUESTING;
  thread.begin = a2;
  thread.size = a3 - a2;
}

static void on_syscall_return(uint64_t id, unsigned cpu, int64_t number,
                              int64_t result) {
  (void)id, (void)cpu, (void)number;
  enum { QEMU_RESTART = -512 };
  if (result == QEMU_RESTART)
    return;
  if (thread.phase == REQUESTING)
    thread.phase = IN_HANDLER;
  else if (thread.phase == IN_HANDLER) /* This was its sigreturn. */
    thread.phase = STEPPING;
  else if (thread.phase == STEPPING)
    trap();
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
  (void)info, (void)argc, (void)argv;
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
  qemu_plugin_register_vcpu_syscall_cb(id, on_syscall);
  qemu_plugin_register_vcpu_syscall_ret_cb(id, on_syscall_return);
  return 0;
}
