/* A library whose constructor starts a thread. */
#include "work.h"

#include <pthread.h>

static pthread_t thread;

BUSY(in_library_thread)

static void *run(void *unused) {
  in_library_thread(80);
  return unused;
}

__attribute__((constructor)) static void start(void) {
  pthread_create(&thread, 0, run, 0);
}

void join_library_thread(void) { pthread_join(thread, 0); }
