// 50 threads walk under a storm of signals, while one of them loops on dlopen,
// dlclose and fork. The first argument is the time in seconds.
// RUN: gcc -O2 -shared -fPIC %S/Inputs/library.c -DFRAME_BYTES=200 -o %t.a.so
// RUN: gcc -O2 -shared -fPIC %S/Inputs/library.c -DFRAME_BYTES=400 -o %t.b.so
// RUN: fpchain-cc %{walk} %s -o %t && %t 3 %t.a.so %t.b.so
#include "recorded.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 50 };
static atomic_int stopping;
static atomic_long walks, reloads;
static char **libraries;

static void on_signal(int number, siginfo_t *info, void *context) {
  (void)number, (void)info;
  struct trace t;
  int saved = errno;
  TAKE(t, context);
  judge(&t, FPCHAIN_END_COMPLETE, __FILE__, __LINE__);
  TAKE(t, NULL);
  judge(&t, FPCHAIN_END_COMPLETE, __FILE__, __LINE__);
  REQUIRE(errno == saved);
  walks += 2;
}

// Each thread's own timer interrupts it at any instruction, in a walk too.
static timer_t start_storm(int number, long nanoseconds) {
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                           .sigev_signo = number};
  event._sigev_un._tid = gettid();
  timer_t timer;
  REQUIRE(!timer_create(CLOCK_MONOTONIC, &event, &timer));
  struct itimerspec period = {{0, nanoseconds}, {0, nanoseconds}};
  REQUIRE(!timer_settime(timer, 0, &period, NULL));
  return timer;
}

NOINLINE static void check(void *unused) {
  (void)unused;
  CALLBACK();
  struct trace t;
  EXPECT_WHOLE(t, NULL);
}

static int compare(const void *a, const void *b) {
  CALLBACK();
  check(NULL);
  return *(const int *)a - *(const int *)b;
}

NOINLINE static void compute(unsigned depth) {
  FRAME();
  if (depth) {
    compute(depth - 1);
    return;
  }
  int values[] = {3, 1, 2};
  qsort(values, 3, sizeof *values, compare);
  char *volatile text = malloc(2000);
  snprintf(text, 2000, "%f %d", 1.5 * values[0], values[1]);
  free(text);
  sched_yield(); // the loader needs its share of two cores
}

NOINLINE static void reload(unsigned round) {
  FRAME();
  void *library = dlopen(libraries[round % 2], RTLD_LAZY), *return_address;
  REQUIRE(library);
  void (*call_back)(void (*)(void *), void **) = dlsym(library, "call_back");
  call_back(check, &return_address);
  if (round % 9 == 0) {
    pid_t child = fork();
    if (!child) {
      call_back(check, &return_address);
      _exit(0);
    }
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
  }
  dlclose(library);
  reloads++;
}

static void *run(void *is_loader) {
  CALLBACK();
  timer_t fast = start_storm(SIGUSR1, is_loader ? 101000 : 503000);
  timer_t nested = start_storm(SIGUSR2, 1511000);
  for (unsigned round = 0; !stopping || round < 10; round++)
    is_loader ? reload(round) : compute(round % 40);
  timer_delete(fast);
  timer_delete(nested);
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, NULL);
  return NULL;
}

int main(int argc, char **argv) {
  REQUIRE(argc == 4);
  libraries = argv + 2;
  unsigned seconds = strtoul(argv[1], NULL, 10);
  alarm(seconds + 120); // a deadlock fails
  struct sigaction action = {.sa_sigaction = on_signal,
                             .sa_flags = SA_SIGINFO | SA_RESTART};
  sigaction(SIGUSR1, &action, NULL);
  sigaction(SIGUSR2, &action, NULL);
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++)
    REQUIRE(!pthread_create(&threads[i], NULL, run, i ? NULL : threads));
  sleep(seconds);
  stopping = 1;
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
  printf("%ld walks in handlers, %ld reloads\n", walks, reloads);
  REQUIRE(walks > 0);
  return 0;
}
