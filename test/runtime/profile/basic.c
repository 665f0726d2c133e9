// A program built with -p leaves a profile that perf reads, however it is linked.
//
// RUN: %{fresh}
// RUN: %{profiled} %s -o dynamic -Wl,--build-id=0x0123456789abcdef0123456789abcdef01234567
// RUN: ./dynamic > pid 2> errors && not test -s errors
// DEFINE: %{right} = 'near(ms("heavy outer main"), 150)' 'near(ms("light main"), 50)' 'whole() > .98'
// RUN: %{expect} fpchain-$(cat pid).data %{right} 'dropped() == 0'
//
// RUN: perf report -i fpchain-*.data --stdio --no-children -g none > report 2> errors
// RUN: not test -s errors
// RUN: FileCheck %s --check-prefix=REPORT < report
// REPORT: of event 'cpu-clock
// REPORT: {{[678][0-9]\.[0-9]+}}% dynamic dynamic [.] heavy
//
// RUN: perf report -i fpchain-*.data --stdio --no-children -g none --time 90%%-100%% > report
// RUN: grep light report && not grep heavy report
//
// RUN: perf script -i fpchain-*.data --show-mmap-events | FileCheck %s --check-prefix=MAP
// MAP: PERF_RECORD_MMAP2 {{.*}} <0123456789abcdef0123456789abcdef01234567>]: r-xp {{.*}}/dynamic
//
// RUN: %{profiled} %s -o static -static -fuse-ld=lld -Wl,--gc-sections
// RUN: env FPCHAIN_OUTPUT=out.data ./static && %{expect} out.data %{right}
//
// A new run replaces the file. The rate changes the count, not the time.
// RUN: env FPCHAIN_OUTPUT=out.data FPCHAIN_HZ=100 ./dynamic
// RUN: %{expect} out.data 'near(count(), 20)' 'near(ms(), 200)'
//
// RUN: env FPCHAIN_OUTPUT=%%p-100%%%%.data FPCHAIN_HZ=fast ./dynamic > pid 2> errors
// RUN: %{expect} $(cat pid)-100%%.data %{right}
// RUN: FileCheck %s --check-prefix=RATE < errors
// RATE: fpchain: warning: FPCHAIN_HZ=fast is not a whole number from 1 to 10000; using 997
#include "work.h"

#include <unistd.h>

BUSY(heavy)
BUSY(light)

NOINLINE void outer(void) {
  heavy(150);
  NO_TAIL_CALL();
}

int main(void) {
  outer();
  light(50);
  printf("%d\n", getpid());
}
