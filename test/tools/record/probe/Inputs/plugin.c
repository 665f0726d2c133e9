/* Each load calls `late` in a constructor, in that constructor's thread, and in
   an ifunc's resolver, which runs before the loader has finished. */
#include <pthread.h>

__attribute__((noinline, visibility("protected"))) int late(int value) {
  __asm__ volatile("" : "+r"(value));
  return value + 1;
}

static int doubled(int value) { return 2 * value; }
static int (*choose(void))(int) { return late(0) ? doubled : 0; }
static int chosen(int) __attribute__((ifunc("choose")));

static void *in_thread(void *unused) { return (void *)(long)late(1); }

__attribute__((constructor)) static void on_load(void) {
  pthread_t thread;
  pthread_create(&thread, 0, in_thread, 0);
  volatile int sum = late(2) + chosen(3);
  (void)sum;
  pthread_join(thread, 0);
}
