// A walk ends cleanly at the start of a makecontext stack, or goes on in the
// function that resumed it if the fiber is declared.
// RUN: %{each-target}
// RUN: fpchain-cc %{walk} --frames=reserve -static %s -o %t && %t
// RUN: fpchain-cc %{a64} %{walk} --frames=reserve -static %s -o %t && %{run-a64} %t
#include "recorded.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { STACK_BYTES = 1 << 17, GUARD_BYTES = 1 << 16 };

struct task {
  ucontext_t context, *resumer;
  struct fpchain_fiber fiber;
  struct shadow *base;
  int linked;
};
static struct task outer, inner, peer, lone;
static const char outer_name[] = "outer", main_name[] = "main";

// Not inlined, because a fiber may have moved to another thread.
NOINLINE static void set_innermost(struct shadow *entry) { innermost = entry; }

NOINLINE static void check(size_t interpreted) {
  FRAME();
  struct trace t;
  EXPECT_WHOLE(t, NULL);
  REQUIRE(count_kind(&t, FPCHAIN_ENTRY_INTERPRETED) == interpreted);
}

static void create(struct task *t, void (*body)(void), int linked) {
  char *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(!mprotect(stack, GUARD_BYTES, PROT_NONE));
  getcontext(&t->context);
  t->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
  makecontext(&t->context, body, 0);
  t->linked = linked;
  fpchain_declare_fiber(&t->fiber, stack, STACK_BYTES);
}

NOINLINE static void resume(struct task *t) {
  FRAME();
  ucontext_t here;
  t->resumer = &here;
  if (t->linked)
    fpchain_enter_fiber(&t->fiber);
  else
    innermost = NULL;
  swapcontext(&here, &t->context);
  if (t->linked)
    fpchain_leave_fiber();
  innermost = &own;
}

// The fiber's records go on top of those of its next resumer.
NOINLINE static void yield(struct task *t, struct shadow *top) {
  swapcontext(&t->context, t->resumer);
  t->base->outer = innermost;
  set_innermost(top);
}

static void on_signal(int number) {
  (void)number;
  CALLBACK();
  check(2);
}

static void peer_body(void) {
  CALLBACK();
  check(2);
  setcontext(inner.resumer);
}

static void inner_body(void) {
  CALLBACK();
  check(2);
  raise(SIGUSR1);
  innermost = own.outer;
  fpchain_relink_fiber(&peer.fiber);
  setcontext(&peer.context);
}

static void outer_body(void) {
  CALLBACK();
  outer.base = &own;
  struct fpchain_frame frame;
  fpchain_push_frame(&frame, outer_name, &frame);
  check(2);
  resume(&inner);
  yield(&outer, &own);
  check(2); // resumed from deeper in main's stack
  yield(&outer, &own);
  check(1); // resumed on another thread
  yield(&outer, &own);
}

static void lone_body(void) {
  CALLBACK();
  struct trace t;
  EXPECT_WHOLE(t, NULL);
  REQUIRE(t.result.count == 2 && t.kinds[1] == FPCHAIN_ENTRY_EXACT_PC);
  setcontext(lone.resumer);
}

NOINLINE static void resume_deeper(void) {
  FRAME();
  resume(&outer);
}

static void *resume_on_thread(void *argument) {
  CALLBACK();
  resume(&outer);
  check(0);
  return argument;
}

int main(void) {
  CALLBACK();
  static char alternate[1 << 16];
  sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, 0);
  struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK};
  sigaction(SIGUSR1, &action, NULL);
  create(&lone, lone_body, 0);
  create(&outer, outer_body, 1);
  create(&inner, inner_body, 1);
  create(&peer, peer_body, 1);

  resume(&lone);
  struct fpchain_frame frame;
  fpchain_push_frame(&frame, main_name, &frame);
  resume(&outer);
  check(1);
  resume_deeper();
  pthread_t thread;
  REQUIRE(!pthread_create(&thread, NULL, resume_on_thread, NULL));
  return pthread_join(thread, NULL);
}
