// However long a walk takes, the program keeps most of its CPU time, and the
// samples still add up to it. However deep its stacks, the file's growth is
// limited, and what is dropped for that is counted.
//
// REQUIRES: perf-events
// RUN: %{fresh}
// RUN: fpchain-cc --frames=off -O2 -DLIBRARY -shared -fPIC -fno-asynchronous-unwind-tables \
// RUN:   -Wl,--build-id=none -I%S/Inputs %s -o libslow.so
// RUN: %{profiled} %s -o program
// RUN: export FPCHAIN_OUTPUT=out.data
// DEFINE: %{check} = timeout -s KILL 100 ./program slow > spent && \
// DEFINE:   %{expect} out.data "near(ms() + dropped() * 1000 / $FPCHAIN_HZ, $(cat spent))" 'count("count_up") > 0'
// RUN: export FPCHAIN_HZ=997 && %{check}
// RUN: export FPCHAIN_HZ=10000 && %{check}
// RUN: (export FPCHAIN_CLOCK=timer FPCHAIN_HZ=250; %{check})
//
// RUN: ./program deep > spent
// RUN: %{python} -B %S/Inputs/growth.py out.data $(cat spent) && rm out.data
#include "work.h"

#include <dlfcn.h>
#include <string.h>

#ifdef LIBRARY
volatile int seen;

#define TEST                                                                   \
  seen = seen == __COUNTER__ ? depth : seen + 1;                               \
  if (seen < 0)                                                                \
    abort();
#define TEST_4 TEST TEST TEST TEST
#define TEST_16 TEST_4 TEST_4 TEST_4 TEST_4

// With no tables, the walker has to read each frame's code as far as its return.
NOINLINE void descend(int depth, void (*work)(void)) {
  if (depth)
    descend(depth - 1, work);
  else
    work();
  TEST_16 TEST_16 TEST_16 TEST_16
}
#else
BUSY(spin)

NOINLINE void count_up(void) {
  for (unsigned i = 0; i < 300000000; i++)
    __asm__ volatile("" : "+r"(i));
}

NOINLINE void recurse(int depth) {
  if (depth)
    recurse(depth - 1);
  else
    spin(700);
  NO_TAIL_CALL();
}

int main(int argc, char **argv) {
  REQUIRE(argc == 2);
  if (strcmp(argv[1], "deep") == 0) {
    recurse(3000);
  } else {
    void *library = dlopen("./libslow.so", RTLD_NOW);
    void (*descend)(int, void (*)(void)) = dlsym(library, "descend");
    double start = cpu_ms();
    count_up();
    double shallow = cpu_ms() - start;
    descend(200, count_up);
    // Without a bound it takes hundreds of times as long.
    REQUIRE(cpu_ms() - start - shallow < 10 * shallow + 1000);
  }
  printf("%f\n", cpu_ms());
}
#endif
