/* Prints the two addresses at which whole stacks end: where in libc main and a
 * thread's function return to, as offsets into that library. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

static void print(char *address) {
  Dl_info library;
  if (dladdr(address, &library))
    printf("%td\n", address - (char *)library.dli_fbase);
}

static void *thread(void *unused) {
  print(__builtin_return_address(0));
  return unused;
}

int main(void) {
  print(__builtin_return_address(0));
  pthread_t id;
  return pthread_create(&id, NULL, thread, NULL) || pthread_join(id, NULL);
}
