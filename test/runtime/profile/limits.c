// A program that lives within a resource limit does so when profiled.
//
// RUN: %{fresh}
// RUN: %{profiled} %s -o program
// RUN: export FPCHAIN_OUTPUT=out.data
// DEFINE: %{sampled} = %{expect} out.data 'near(ms("limited"), 100)'
// RUN: ./program memlock && %{sampled}
// RUN: ./program sigpending && %{sampled}
// RUN: ./program nofile && %{sampled}
// RUN: ./program fsize
// RUN: (ulimit -v 9000 && ./program none) && %{sampled}
// RUN: (ulimit -d 4000 && ./program none) && %{sampled}
// RUN: (ulimit -s 64 && ./program none) && %{sampled}
// RUN: (ulimit -i 0 && ./program none)
//
// No warning raises SIGXFSZ or SIGPIPE.
// RUN: (ulimit -f 0 && FPCHAIN_HZ=fast FPCHAIN_CLOCK=slow ./program none 2> log)
// RUN: head -c 4096 /dev/zero > log && (ulimit -f 1 && ./program none 2>> log)
// RUN: %{python} -c 'import os, subprocess; out, into = os.pipe(); os.close(out); \
// RUN:   subprocess.run(["env", "FPCHAIN_HZ=fast", "./program", "none"], stderr=into, check=True)'
#include "work.h"

#include <linux/capability.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

BUSY(spin)
BUSY(limited)

NOINLINE void descend(int depth) {
  if (depth)
    descend(depth - 1);
  else
    spin(100);
  NO_TAIL_CALL();
}

static void limit(int resource, rlim_t most) {
  REQUIRE(setrlimit(resource, &(struct rlimit){most, most}) == 0);
}

static void lock_memory(void) {
  // This makes the sampler's queue grow.
  descend(5000);
  // Root may lock any amount.
  struct __user_cap_header_struct self = {_LINUX_CAPABILITY_VERSION_3, 0};
  struct __user_cap_data_struct nothing[2] = {0};
  REQUIRE(syscall(SYS_capset, &self, nothing) == 0);
  limit(RLIMIT_MEMLOCK, 6 << 20);
  REQUIRE(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
}

int main(int argc, char **argv) {
  REQUIRE(argc == 2);
  spin(10);
  if (strcmp(argv[1], "memlock") == 0)
    lock_memory();
  if (strcmp(argv[1], "sigpending") == 0)
    limit(RLIMIT_SIGPENDING, 0);
  if (strcmp(argv[1], "nofile") == 0)
    limit(RLIMIT_NOFILE, 0);
  if (strcmp(argv[1], "fsize") == 0)
    limit(RLIMIT_FSIZE, 0);
  limited(100);
  sigset_t pending;
  REQUIRE(sigpending(&pending) == 0 && sigisemptyset(&pending));
}
