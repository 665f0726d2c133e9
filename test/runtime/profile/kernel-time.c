// Time in the kernel goes to the stack that entered it, not to the code that
// happens to run next, and counts for as many samples as user time does.
//
// RUN: %{fresh}
// RUN: %{profiled} %s -o program
// DEFINE: %{check} = env FPCHAIN_OUTPUT=out.data ./program > spent && %{expect} out.data \
// DEFINE:   "near(ms('reads main'), $(cat spent), .35)" 'near(ms(), 700, .1)' \
// DEFINE:   'kernel_ms("reads") > .8 * ms("reads")' 'kernel_ms("computes") < .3 * ms("computes")' \
// DEFINE:   'near(count("reads") / count(), share("reads"))'
// RUN: %{check}
// RUN: export FPCHAIN_CLOCK=timer && %{check}
// RUN: env FPCHAIN_OUTPUT=out.data FPCHAIN_HZ=100 ./program
// RUN: %{expect} out.data 'near(count(), 70, .1)' 'kernel_ms("reads") > .7 * ms("reads") > 0' \
// RUN:   'kernel_ms("computes") < .3 * ms("computes")'
#include "work.h"

#include <fcntl.h>
#include <unistd.h>

BUSY(computes)

NOINLINE void reads(int fd, size_t bytes) {
  static char buffer[1 << 21];
  REQUIRE(read(fd, buffer, bytes) > 0);
}

int main(void) {
  int fd = open("/dev/urandom", O_RDONLY);
  double reading = 0;
  unsigned seed = 1;
  // Turns of random length, which cannot keep step with the kernel's tick.
  FOR_CPU_MS(700) {
    double before = cpu_ms();
    reads(fd, 1 + rand_r(&seed) % (1 << 21));
    double spent = cpu_ms() - before;
    reading += spent;
    computes(spent);
  }
  printf("%f\n", reading);
}
