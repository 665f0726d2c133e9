// The program's signal handlers, masks and blocking calls work as they did, and
// it is sampled whatever it does with them.
//
// RUN: %{fresh}
// RUN: %{profiled} %s -o program
// DEFINE: %{check} = env FPCHAIN_OUTPUT=out.data FPCHAIN_HZ=5000 ./program && %{expect} out.data \
// DEFINE:   'all(near(ms("spin " + f), 60) for f in ["resets", "owns_sigprof", "blocks_all"])' \
// DEFINE:   'near(ms("spin on_usr1 ... in_handler main"), 60)' 'ms("spin blocks_raw") < 50'
// RUN: %{check}
// RUN: (export FPCHAIN_CLOCK=timer; %{check})
#include "work.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

BUSY(spin)

NOINLINE void resets(void) {
  sigset_t mask;
  sigprocmask(SIG_BLOCK, 0, &mask);
  for (int number = 1; number < NSIG; number++) {
    struct sigaction old;
    if (sigaction(number, 0, &old) == 0)
      REQUIRE(old.sa_handler == SIG_DFL || old.sa_handler == SIG_IGN);
    REQUIRE(sigismember(&mask, number) != 1);
    signal(number, SIG_DFL);
  }
  spin(60);
  NO_TAIL_CALL();
}

static volatile sig_atomic_t ticks;
static void on_sigprof(int number) { ticks += number == SIGPROF; }

NOINLINE void owns_sigprof(void) {
  signal(SIGPROF, on_sigprof);
  struct itimerval every = {{0, 20000}, {0, 20000}}, never = {{0, 0}, {0, 0}};
  setitimer(ITIMER_PROF, &every, 0);
  spin(60);
  while (!ticks)
    continue;
  setitimer(ITIMER_PROF, &never, 0);
  REQUIRE(ticks <= 10);
}

NOINLINE void blocks_all(void) {
  sigset_t all, old;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, &old);
  spin(60);
  struct timespec brief = {0, 1000000};
  REQUIRE(sigtimedwait(&all, 0, &brief) == -1 && errno == EAGAIN);
  // The sampler's thread must not take a signal that is meant for the process.
  kill(getpid(), SIGTERM);
  usleep(5000);
  REQUIRE(sigwaitinfo(&all, 0) == SIGTERM);
  sigprocmask(SIG_SETMASK, &old, 0);
}

NOINLINE void on_usr1(int number) {
  spin(number == SIGUSR1 ? 60 : 0);
  NO_TAIL_CALL();
}

NOINLINE void in_handler(void) {
  signal(SIGUSR1, on_usr1);
  raise(SIGUSR1);
  NO_TAIL_CALL();
}

// None of these calls is restarted after a handler.
static void waits(void) {
  int epoll = epoll_create1(0);
  struct epoll_event event;
  struct timespec brief = {0, 1000};
  FOR_CPU_MS(150) {
    REQUIRE(nanosleep(&brief, 0) == 0);
    REQUIRE(ppoll(0, 0, &brief, 0) == 0);
    if (cpu_ms() > end - 5)
      REQUIRE(epoll_wait(epoll, &event, 1, 1) == 0);
  }
  errno = EDOM;
  spin(5);
  REQUIRE(errno == EDOM);
}

NOINLINE void blocks_raw(double ms) {
  uint64_t all = UINT64_MAX, old;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &old, sizeof all);
  spin(ms);
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &old, 0, sizeof old);
}

int main(int argc, char **argv) {
  if (argc > 1 && strcmp(argv[1], "pile") == 0) {
    blocks_raw(1300);
    return 0;
  }
  resets();
  owns_sigprof();
  blocks_all();
  in_handler();
  waits();
  blocks_raw(60);
}
