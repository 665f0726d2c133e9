/* calls THREADS ROUNDS [wait]: in each round, each thread calls `probed` twice
   through `left` and once through `right`. With 0 rounds they go on until the
   input ends. Every other thread blocks all signals. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

static long rounds;
static volatile int done;
static pthread_barrier_t start;

NOINLINE long probed(long value) {
  __asm__ volatile("" : "+r"(value));
  return value * 3;
}
NOINLINE long left(long value) { return probed(value) + 1; }
NOINLINE long right(long value) { return probed(value) + 2; }

static void *work(void *index) {
  sigset_t mask;
  sigfillset(&mask);
  if ((long)index % 2)
    pthread_sigmask(SIG_BLOCK, &mask, NULL);
  pthread_barrier_wait(&start);
  for (long i = 0; rounds ? i < rounds : !done; i++)
    if (left(i) + right(i) + left(i + 1) != 9 * i + 7)
      abort();
  pthread_sigmask(SIG_BLOCK, NULL, &mask);
  return (void *)(long)sigismember(&mask, SIGTRAP);
}

int main(int argc, char **argv) {
  long count = strtol(argv[1], NULL, 10), blocking = 0;
  rounds = strtol(argv[2], NULL, 10);
  pthread_t threads[100];
  pthread_barrier_init(&start, NULL, count + 1);
  /* Half of them are there before a recorder that attaches. */
  for (long i = 0; i < count; i++) {
    if (argc > 3 && i == count / 2) {
      puts("ready");
      fflush(stdout);
      getchar();
    }
    pthread_create(&threads[i], NULL, work, (void *)i);
  }
  pthread_barrier_wait(&start);
  if (!rounds) {
    puts("ready");
    fflush(stdout);
    done = getchar() == EOF;
  }
  for (long i = 0; i < count; i++) {
    void *blocks;
    pthread_join(threads[i], &blocks);
    blocking += (long)blocks;
  }
  printf("calls %ld, blocking %ld\n", 3 * count * rounds, blocking);
}
