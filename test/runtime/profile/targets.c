// -p works on each target and in each layout, also under qemu-user, which has
// no perf events, and beside musl and the sanitizers.
//
// RUN: %{fresh}
// RUN: export FPCHAIN_OUTPUT=out.data
// DEFINE: %{flags} =
// DEFINE: %{run} =
// DEFINE: %{check} = rm -f out.data* && %{profiled} %{flags} %s -o program && %{run} ./program && \
// DEFINE:   fpchain report out.data* --format=folded --no-inlines | FileCheck %s && \
// DEFINE:   %{expect} out.data 'ms() > 90' 'whole() > .85'
// CHECK-DAG: main;outer;spin
// CHECK-DAG: in_thread;outer;spin
// CHECK-DAG: main;in_child;outer;spin
//
// REDEFINE: %{flags} = %{i386}
// REDEFINE: %{run} = %{run-i386}
// RUN: %{check} && fpchain check program
// REDEFINE: %{flags} = %{i386} -static
// REDEFINE: %{run} = qemu-i386
// RUN: %{check}
// REDEFINE: %{flags} = %{x64} -static
// REDEFINE: %{run} = qemu-x86_64
// RUN: %{check}
// REDEFINE: %{flags} = %{a64} -mbranch-protection=standard
// REDEFINE: %{run} = %{run-a64}
// RUN: %{check}
// REDEFINE: %{flags} = %{arm}
// REDEFINE: %{run} = %{run-arm}
// RUN: %{check}
// REDEFINE: %{flags} = %{thumb} -static
// RUN: %{check}
// REDEFINE: %{flags} = %{thumb} --arm-record=aapcs
// RUN: %{check}
// REDEFINE: %{flags} = %{thumb} --arm-record=r7
// RUN: %{check}
//
// REDEFINE: %{run} =
// REDEFINE: %{flags} = -fsanitize=address
// RUN: %{check}
// REDEFINE: %{flags} = -fsanitize=thread
// RUN: %{check}
//
// RUN: fpchain-cc -O2 -I%S/Inputs -nostdlibinc -isystem /usr/include/x86_64-linux-musl -c %s -o musl.o
// DEFINE: %{musl} = rm out.data* && musl-gcc %{flags} %{build}/lib/fpchain-profile.o musl.o \
// DEFINE:   %{build}/lib/libfpchain.a -o program && ./program && \
// DEFINE:   fpchain report out.data* --format=folded --no-inlines | FileCheck %s
// REDEFINE: %{flags} =
// RUN: %{musl}
// REDEFINE: %{flags} = -static
// RUN: %{musl}
#include "work.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

BUSY(spin)

NOINLINE void outer(void) {
  spin(100);
  NO_TAIL_CALL();
}

NOINLINE void *in_thread(void *unused) {
  outer();
  return unused;
}

NOINLINE void in_child(void) {
  outer();
  exit(0);
}

int main(void) {
  int status;
  if (fork() == 0)
    in_child();
  REQUIRE(wait(&status) > 0 && status == 0);
  pthread_t thread;
  REQUIRE(pthread_create(&thread, 0, in_thread, 0) == 0);
  outer();
  pthread_join(thread, 0);
}
