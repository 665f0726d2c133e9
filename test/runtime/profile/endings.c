// The file opens however the program ends, and the program goes on whatever
// happens to the file.
//
// RUN: %{fresh}
// RUN: %{profiled} %s -o program
// RUN: export FPCHAIN_OUTPUT=out.data && ulimit -c 0
// DEFINE: %{kept} = %{expect} out.data 'near(ms("spin main"), 100)'
// RUN: ./program kill || test $? = 137
// RUN: %{kept}
// RUN: ./program crash || test $? = 139
// RUN: %{kept}
// RUN: ./program _exit || test $? = 3
// RUN: %{kept}
//
// DEFINE: %{warns} = 2>&1 | FileCheck %s --match-full-lines --implicit-check-not=fpchain
// CHECK: fpchain: warning: cannot write {{.*}}[[PROBLEM]]; the program goes on without profiling
// CHECK-NEXT: done
// RUN: env FPCHAIN_OUTPUT=none/out.data ./program return %{warns} '-DPROBLEM=none/out.data: No such file or directory'
// RUN: env FPCHAIN_OUTPUT=. ./program return %{warns} '-DPROBLEM=: Is a directory'
// RUN: env FPCHAIN_OUTPUT=/dev/full ./program return %{warns} '-DPROBLEM=/dev/full: No space left on device'
// RUN: mkfifo pipe && env FPCHAIN_OUTPUT=pipe ./program return %{warns} '-DPROBLEM=: Not a seekable file'
//
// Space that runs out later. SIGXFSZ would end the program if it got it.
// RUN: (ulimit -f 3 && ./program long) %{warns} '-DPROBLEM=out.data: File too large'
// RUN: %{expect} out.data 'ms("spin main") > 0'
//
// A run leaves alone a file that another is writing.
// RUN: cp out.data before && flock out.data ./program return
// RUN: cmp out.data before
// RUN: %{expect} out.data.* 'near(ms("spin main"), 100)'
#include "work.h"

#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

BUSY(spin)

int main(int argc, char **argv) {
  REQUIRE(argc == 2);
  spin(100);
  if (strcmp(argv[1], "return") != 0)
    usleep(700000);
  if (strcmp(argv[1], "kill") == 0)
    raise(SIGKILL);
  if (strcmp(argv[1], "crash") == 0)
    *(volatile int *)(long)argc = 0;
  if (strcmp(argv[1], "_exit") == 0)
    syscall(SYS_exit_group, 3);
  if (strcmp(argv[1], "long") == 0)
    spin(50);
  puts("done");
}
