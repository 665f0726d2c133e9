/* Ten threads that compute, and keep passing one function. */
#include "work.h"

#include <pthread.h>

BUSY(spin)

NOINLINE long probed(long round) {
  spin(1);
  return round + 1;
}

NOINLINE long middle(long round) { return 2 * probed(round); }

NOINLINE void *worker(void *unused) {
  for (long round = 0; round < 30; round++)
    REQUIRE(middle(round) == 2 * round + 2);
  return unused;
}

int main(void) {
  pthread_t threads[10];
  for (int i = 0; i < 10; i++)
    pthread_create(&threads[i], 0, worker, 0);
  for (int i = 0; i < 10; i++)
    pthread_join(threads[i], 0);
}
