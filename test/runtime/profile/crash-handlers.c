// While the program handles a crash, the sampler touches no memory that the
// handler may be testing. If the program recovers, sampling goes on.
//
// RUN: %{fresh}
// RUN: %{profiled} %s -o program -Wl,-z,now
// RUN: export FPCHAIN_OUTPUT=out.data
// RUN: ./program signal && %{expect} out.data 'near(ms("before"), 40)'
// RUN: ./program one-shot && %{expect} out.data 'near(ms("before"), 40)'
// RUN: ./program recover && %{expect} out.data 'near(ms("after"), 100)'
// RUN: %{profiled} %s -o program -static && ./program signal
#include "work.h"

#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

BUSY(before)
BUSY(after)

struct region {
  volatile uintptr_t *begin, *end;
};

// Every private anonymous mapping that is writable, but not this thread's own.
static int find_regions(struct region *regions) {
  FILE *maps = fopen("/proc/self/maps", "r");
  uintptr_t *thread = __builtin_thread_pointer();
  int count = 0;
  for (char line[512], *rest; fgets(line, sizeof line, maps);) {
    struct region found;
    found.begin = (uintptr_t *)strtoul(line, &rest, 16);
    found.end = (uintptr_t *)strtoul(rest + 1, 0, 16);
    if (strstr(line, " rw-p ") && strstr(line, " 00:00 ") &&
        !strstr(line, "[stack]") &&
        (thread < found.begin || thread >= found.end))
      regions[count++] = found;
  }
  return count;
}

static void invert(const struct region *regions, int count) {
  for (int i = 0; i < count; i++)
    for (volatile uintptr_t *at = regions[i].begin; at != regions[i].end; at++)
      *at = ~*at;
}

static void tests_memory(int number) {
  struct region regions[100];
  int count = find_regions(regions);
  // Longer than any round of the sampler's, and with time for samples.
  struct timespec round = {0, 400000000};
  invert(regions, count);
  for (unsigned i = 0; i < 50000000; i++)
    __asm__ volatile("" : "+r"(i));
  syscall(SYS_nanosleep, &round, 0);
  invert(regions, count);
  _exit(number != SIGSEGV);
}

static sigjmp_buf landing;
static void recovers(int number) { siglongjmp(landing, number); }

static void crash(void) { *(volatile int *)sizeof(int) = 0; }

int main(int argc, char **argv) {
  REQUIRE(argc == 2);
  before(40);
  if (strcmp(argv[1], "recover") == 0) {
    signal(SIGSEGV, recovers);
    for (volatile int i = 0; i < 1000; i++)
      if (!sigsetjmp(landing, 1))
        crash();
    REQUIRE(signal(SIGSEGV, SIG_DFL) == recovers);
    usleep(300000);
    after(100);
    return 0;
  }
  struct sigaction once = {.sa_handler = tests_memory,
                           .sa_flags = SA_NODEFER | SA_RESETHAND};
  if (strcmp(argv[1], "one-shot") == 0)
    sigaction(SIGSEGV, &once, 0);
  else
    signal(SIGSEGV, tests_memory);
  crash();
  return 1;
}
