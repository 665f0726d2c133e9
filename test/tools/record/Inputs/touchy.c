/* Aborts at any EINTR or stray signal, and counts the signals that it is sent. */
#include "work.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

static volatile sig_atomic_t received;
static int epoll;

static void on_signal(int number) {
  if (number != SIGRTMIN)
    abort();
  received++;
}

BUSY(compute)

NOINLINE void *poller(void *unused) {
  for (struct epoll_event event;; compute(1))
    REQUIRE(!epoll_wait(epoll, &event, 1, 1));
  return unused;
}

NOINLINE void *sleeper(void *unused) {
  struct epoll_event event;
  REQUIRE(!epoll_wait(epoll, &event, 1, -1));
  return unused;
}

NOINLINE void *spinner(void *unused) {
  compute(1e6);
  return unused;
}

int main(int argc, char **argv) {
  pthread_t thread, asleep;
  sigset_t set;
  epoll = epoll_create1(0);
  signal(SIGRTMIN, on_signal);
  signal(SIGURG, on_signal);
  sigemptyset(&set);
  /* With an argument it handles SIGWINCH too, and may block SIGURG. */
  if (argc > 1)
    signal(SIGWINCH, on_signal);
  if (argc > 1 && !strcmp(argv[1], "block"))
    sigaddset(&set, SIGURG);
  sigaddset(&set, SIGRTMIN);
  pthread_sigmask(SIG_BLOCK, &set, NULL);
  pthread_create(&thread, NULL, poller, NULL);
  for (int i = 0; i < 4 && argc > 1 && !strcmp(argv[1], "handle"); i++)
    pthread_create(&thread, NULL, spinner, NULL);
  pthread_create(&asleep, NULL, sleeper, NULL);
  pthread_sigmask(SIG_UNBLOCK, &set, NULL);
  /* Each line of input asks for the count, and sends a signal that is ignored. */
  do {
    pthread_kill(asleep, SIGCHLD);
    printf("%d\n", received);
    fflush(stdout);
  } while (getchar() != EOF);
}
