/* loop THREADS SECONDS: each thread calls `probed` without pause. It prints the
   total, the fewest and the most calls that threads made in that time. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MaxThreads = 1000, Spacing = 8 };
static volatile long calls[MaxThreads][Spacing];
static long at_start[MaxThreads];
static pthread_barrier_t start;
volatile int never;

__attribute__((noinline)) void probed(volatile long *count) { ++*count; }

static void *work(void *count) {
  pthread_barrier_wait(&start);
  for (;;)
    probed(count);
}

int main(int argc, char **argv) {
  long count = strtol(argv[1], NULL, 10);
  if (count < 1 || count > MaxThreads)
    return 2;
  pthread_barrier_init(&start, NULL, count + 1);
  for (long i = 0; i < count; i++) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, (void *)calls[i]);
  }
  pthread_barrier_wait(&start);
  sleep(1);
  for (long i = 0; i < count; i++)
    at_start[i] = calls[i][0];
  sleep(strtol(argv[2], NULL, 10));
  long total = 0, fewest = -1, most = 0;
  for (long i = 0; i < count; i++) {
    long made = calls[i][0] - at_start[i];
    total += made;
    fewest = fewest < 0 || made < fewest ? made : fewest;
    most = made > most ? made : most;
  }
  printf("calls %ld %ld %ld\n", total, fewest, most);
  fflush(stdout);
  _exit(0);
}
