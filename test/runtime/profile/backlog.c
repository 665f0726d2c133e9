// Samples that the writer has no time for are counted, and memory stays level.
//
// RUN: %{fresh}
// RUN: %{profiled} %s -o program
// RUN: env FPCHAIN_OUTPUT=out.data ./program stall
// RUN: %{python} -B -c 'import sys; sys.path[:0] = ["%S/Inputs"]; import expect; \
// RUN:   kinds = [kind for kind, _, _ in expect.records("out.data")]; \
// RUN:   assert expect.LOST_SAMPLES in kinds and expect.SAMPLE in kinds'
// RUN: fpchain report out.data | grep -i dropped
// RUN: env FPCHAIN_OUTPUT=/dev/null FPCHAIN_HZ=5000 ./program
// RUN: rm out.data
#include "work.h"

#include <glob.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

BUSY(spin)

NOINLINE void descend(int depth, double ms) {
  if (depth)
    descend(depth - 1, ms);
  else
    spin(ms);
  NO_TAIL_CALL();
}

static long peak_kib(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

// A child holds the sampler's thread still, as a slow disk would.
static void stall(void) {
  glob_t threads;
  REQUIRE(glob("/proc/self/task/*", 0, 0, &threads) == 0);
  long writer = 0;
  for (size_t i = 0; i < threads.gl_pathc; i++) {
    long tid = strtol(strrchr(threads.gl_pathv[i], '/') + 1, 0, 10);
    writer = tid == getpid() ? writer : tid;
  }
  int held[2], release[2];
  char byte;
  REQUIRE(pipe(held) == 0 && pipe(release) == 0);
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  if (fork() == 0) {
    REQUIRE(ptrace(PTRACE_SEIZE, writer, 0, 0) == 0);
    REQUIRE(ptrace(PTRACE_INTERRUPT, writer, 0, 0) == 0);
    close(held[1]);
    close(release[1]);
    _exit((int)read(release[0], &byte, 1));
  }
  close(held[1]);
  REQUIRE(read(held[0], &byte, 1) == 0);
  descend(8000, 700);
  close(release[1]);
  int status;
  REQUIRE(wait(&status) > 0 && status == 0);
}

int main(int argc, char **argv) {
  if (argc > 1 && strcmp(argv[1], "stall") == 0) {
    stall();
    return 0;
  }
  descend(200, 200);
  long before = peak_kib();
  // Some 8 MB of samples.
  descend(200, 1000);
  REQUIRE(peak_kib() - before < 3000);
}
