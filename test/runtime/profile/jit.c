// Generated code gets a mapping, so that perf looks its name up in the perf map.
// A forked child, and its own child, have the names from before the fork.
//
// RUN: %{fresh}
// RUN: %{profiled} %{x64} %s -o program
// RUN: env FPCHAIN_OUTPUT=out.data ./program > pid
// RUN: trap "rm -f /tmp/perf-$(cat pid).map" EXIT
// RUN: %{expect} out.data 'near(ms("spin generated main"), 60)'
// RUN: test $(fpchain report out.data.* --format=folded | grep -c ';main;generated;spin') -ge 1
// RUN: fpchain report out.data.* --format=folded | not grep ';main;.unknown.;spin'
#include "work.h"

#include <fpchain.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

BUSY(spin)

int main(void) {
  spin(10);
  // push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret
  static const unsigned char bytes[] = {0x55, 0x48, 0x89, 0xe5,
                                        0xff, 0xd7, 0x5d, 0xc3};
  void *code = mmap(0, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, bytes, sizeof bytes);
  REQUIRE(fpchain_register_code(code, sizeof bytes, "generated") == 0);
  ((void (*)(void (*)(double), double))code)(spin, 60);
  dprintf(1, "%d\n", getpid());
  for (int generation = 0; generation < 2 && fork() == 0; generation++)
    ((void (*)(void (*)(double), double))code)(spin, 60);
  wait(0);
}
