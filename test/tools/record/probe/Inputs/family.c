/* Calls `probed` once under each function whose name begins with in_. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define CALLER(name)                                                           \
  NOINLINE void name(void) { sum += probed(1); }

static volatile int sum;
NOINLINE int probed(int value) {
  __asm__ volatile("" : "+r"(value));
  return value + 1;
}

CALLER(in_parent)
CALLER(in_fork)
CALLER(in_vfork)
CALLER(in_exec)
CALLER(in_recursion)
__attribute__((constructor)) CALLER(in_constructor)

    NOINLINE void descend(int depth) {
  volatile char room[200];
  room[0] = 1;
  if (depth)
    descend(depth - 1);
  else
    in_recursion();
  sum += room[0];
}

NOINLINE void copies(void) {
  static char to[100], from[100];
  for (volatile size_t size = 1; size <= 10; size++)
    memcpy(to, from, size);
  __asm__ volatile("" : : "r"(to), "r"(from) : "memory");
}

static void await(void) {
  int status;
  if (wait(&status) < 0 || status)
    abort();
}

static void *replace(void *program) {
  execl(program, program, "again", NULL);
  abort();
}

int main(int argc, char **argv) {
  if (argc > 1 && !strcmp(argv[1], "again")) {
    in_exec();
    return 0;
  }
  if (argc > 1 && !strcmp(argv[1], "undumpable")) {
    prctl(PR_SET_DUMPABLE, 0);
  } else if (argc > 1) {
    puts("ready");
    fflush(stdout);
    getchar();
  }
  in_parent();
  descend(1000);
  copies();
  if (!fork()) {
    in_fork();
    _exit(0);
  }
  await();
  if (!vfork()) { // NOLINT(*vfork*, *unsafe*)
    in_vfork();   // NOLINT(*Vfork*)
    replace(argv[0]);
  }
  await();
  for (int i = 0; i < 2; i++)
    dlclose(dlopen("./libplugin.so", RTLD_NOW));
  pthread_t thread;
  pthread_create(&thread, NULL, replace, argv[0]);
  pause();
}
