// usage: PROGRAM CASE WARM-UP COUNT [LIBRARY]
// Prints the nanoseconds of CPU time for each throw, and those before main.
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <dlfcn.h>

static double nanoseconds() {
  timespec Now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &Now);
  return double(Now.tv_sec) * 1e9 + double(Now.tv_nsec);
}

int main(int argc, char **argv) {
  double BeforeMain = nanoseconds();
  if (argc < 4)
    return 2;
  void *Module = dlopen(argv[4], RTLD_NOW);
  auto *Case = reinterpret_cast<void (*)(long)>(dlsym(Module, argv[1]));
  if (!Module || !Case)
    return 2;
  long WarmUp = strtol(argv[2], nullptr, 10),
       Count = strtol(argv[3], nullptr, 10);
  if (WarmUp)
    Case(WarmUp);
  double Start = nanoseconds();
  Case(Count);
  printf("%f %f\n", (nanoseconds() - Start) / double(Count), BeforeMain);
}
