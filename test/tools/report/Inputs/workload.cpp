// Burns CPU time in a thread, a child process and a program that it execs.
#include <cstring>
#include <ctime>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile long Sink;

namespace work {
__attribute__((always_inline)) inline void step() {
  for (int I = 0; I < 200000; ++I)
    Sink = Sink + I;
}

template <typename T> __attribute__((noinline)) void burn(T Milliseconds) {
  for (clock_t End = clock() + Milliseconds * 1000; clock() < End;)
    step();
}
} // namespace work

extern "C" {
__attribute__((noinline)) void in_main() { work::burn(60); }
__attribute__((noinline)) void in_child() { work::burn(60); }
__attribute__((noinline)) void after_exec() { work::burn(60); }
__attribute__((noinline)) void *in_thread(void *) {
  pthread_setname_np(pthread_self(), "worker");
  work::burn(60);
  return nullptr;
}
}

int main(int argc, char **argv) {
  if (argc < 2) {
    after_exec();
    return 0;
  }
  in_main();
  pthread_t Thread;
  pthread_create(&Thread, nullptr, in_thread, nullptr);
  pthread_join(Thread, nullptr);
  if (fork() == 0) {
    in_child();
    execl(argv[1], argv[1], nullptr);
    _exit(1);
  }
  wait(nullptr);
}
