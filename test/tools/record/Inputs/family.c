/* When its input ends, it works in a library, a thread, a child and an exec. */
#include "work.h"

#ifdef LIBRARY
BUSY(in_library)
#else
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

BUSY(in_old_thread)
BUSY(in_new_thread)
BUSY(in_deaf_thread)
BUSY(in_child)
BUSY(after_exec)

static pthread_barrier_t go;

static void *old_thread(void *unused) {
  pthread_barrier_wait(&go);
  in_old_thread(100);
  return unused;
}

static void *new_thread(void *unused) {
  pthread_setname_np(pthread_self(), "new");
  in_new_thread(100);
  return unused;
}

static void *deaf_thread(void *unused) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, NULL);
  in_deaf_thread(200);
  return unused;
}

static void *execing_thread(void *unused) {
  execl("./family", "family", "again", NULL);
  return unused;
}

static void run(void *(*function)(void *)) {
  pthread_t thread;
  REQUIRE(!pthread_create(&thread, NULL, function, NULL));
  pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
  if (argc > 1) {
    after_exec(100);
    return 7;
  }
  pthread_t old;
  pthread_barrier_init(&go, NULL, 2);
  REQUIRE(!pthread_create(&old, NULL, old_thread, NULL));
  pthread_setname_np(old, "old");
  puts(argv[0]);
  fflush(stdout);
  getchar();
  pthread_barrier_wait(&go);
  pthread_join(old, NULL);

  void (*in_library)(double) =
      (void (*)(double))dlsym(dlopen("./library.so", RTLD_NOW), "in_library");
  in_library(100);
  run(new_thread);
  run(deaf_thread);
  if (!fork()) {
    in_child(100);
    _exit(0);
  }
  wait(NULL);
  run(execing_thread);
}
#endif
