// Each thread, and each fiber that swaps them, has handlers of its own. A raise
// may leave a signal handler. The caller need not be compiled by fpchain.
//
// RUN: fpchain-cc -O2 %s -o %t && %t
// RUN: gcc -O2 -I%{build}/include %s -L%{build}/lib -Wl,-rpath,%{build}/lib -lfpchain -o %t && %t
#undef NDEBUG
#include <assert.h>
#include <fpchain.h>
#include <pthread.h>
#include <signal.h>
#include <ucontext.h>

static pthread_barrier_t all_pushed;

static void *race(void *self) {
  for (volatile int round = 0; round < 1000; round++) {
    struct fpchain_handler handler;
    if (fpchain_push_handler(&handler) == 0) {
      if (round % 100 == 0)
        pthread_barrier_wait(&all_pushed);
      fpchain_raise(self);
    }
    assert(handler.value == self);
  }
  return 0;
}

static ucontext_t scheduler, fiber;
static int fiber_caught;

static void transfer(ucontext_t *from, ucontext_t *to) {
  struct fpchain_handler *mine = fpchain_swap_handlers(0);
  swapcontext(from, to);
  fpchain_swap_handlers(mine);
}

static void run_fiber(void) {
  struct fpchain_handler handler;
  if (fpchain_push_handler(&handler) == 0) {
    transfer(&fiber, &scheduler);
    fpchain_raise(&fiber);
  }
  fiber_caught = handler.value == &fiber;
}

static void on_signal(int number) { fpchain_raise((void *)(long)number); }

int main(void) {
  pthread_t threads[4];
  pthread_barrier_init(&all_pushed, 0, 4);
  for (int i = 0; i < 4; i++)
    pthread_create(&threads[i], 0, race, &threads[i]);
  for (int i = 0; i < 4; i++)
    pthread_join(threads[i], 0);

  static char stack[1 << 16];
  getcontext(&fiber);
  fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  fiber.uc_link = &scheduler;
  makecontext(&fiber, run_fiber, 0);
  struct fpchain_handler handler;
  if (fpchain_push_handler(&handler) == 0) {
    transfer(&scheduler, &fiber);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_NODEFER};
    sigaction(SIGUSR1, &action, 0);
    raise(SIGUSR1);
  }
  assert(handler.value == (void *)SIGUSR1);
  transfer(&scheduler, &fiber);
  assert(fiber_caught);
}
