// A copied stack gives the same walk after the original has changed, and one
// that is too short says so.
// RUN: %{each-target}
#include "recorded.h"

#include <signal.h>
#include <string.h>
#include <ucontext.h>

static ucontext_t saved;
static struct trace live;
static char copy[1 << 16];
static uintptr_t bottom, top;

static uintptr_t sp_of(const ucontext_t *context) {
#if defined(__x86_64__)
  return context->uc_mcontext.gregs[REG_RSP];
#elif defined(__i386__)
  return context->uc_mcontext.gregs[REG_ESP];
#elif defined(__aarch64__)
  return context->uc_mcontext.sp;
#else
  return context->uc_mcontext.arm_sp;
#endif
}

static void on_signal(int number, siginfo_t *info, void *context) {
  (void)number, (void)info;
  EXPECT_WHOLE(live, context);
  saved = *(ucontext_t *)context;
  bottom = sp_of(&saved);
  REQUIRE(top - bottom <= sizeof copy);
  memcpy(copy, (void *)bottom, top - bottom);
}

NOINLINE static void recurse(int depth) {
  FRAME();
  if (depth)
    recurse(depth - 1);
  else
    raise(SIGUSR1);
}

int main(int argc, char **argv) {
  CALLBACK();
  top = (uintptr_t)argv;
  struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
  sigaction(SIGUSR1, &action, NULL);
  recurse(argc + 20);

  size_t previous = 0;
  struct trace t;
  for (size_t size = 0; size <= top - bottom; size += 4) {
    t.result = fpchain_walk_copy(&saved, copy, size, bottom, t.pcs, t.kinds,
                                 MAX_ENTRIES);
    REQUIRE(t.result.count >= previous && t.result.count <= live.result.count);
    REQUIRE(!memcmp(t.pcs, live.pcs, t.result.count * sizeof *t.pcs));
    REQUIRE(t.result.end == (t.result.count == live.result.count
                                 ? FPCHAIN_END_COMPLETE
                                 : FPCHAIN_END_COPY_EXHAUSTED));
    previous = t.result.count;
  }
  REQUIRE(t.result.end == FPCHAIN_END_COMPLETE);
  return 0;
}
