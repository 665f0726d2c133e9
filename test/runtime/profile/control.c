// A program starts and stops the sampler itself, with or without -p.
//
// RUN: %{fresh}
// RUN: export FPCHAIN_OUTPUT=out.data
// DEFINE: %{check} = rm -f *.data && ./program && \
// DEFINE:   %{expect} out.data 'near(ms("wanted"), 120)' 'count("unwanted") <= 2' 'count("elsewhere") == 0' && \
// DEFINE:   %{expect} named.data 'near(ms("elsewhere", thread="program"), 40)' 'count("wanted") == 0'
// RUN: fpchain-cc -O2 -I%S/Inputs %s -o program && %{check}
// RUN: %{profiled} %s -o program && %{check}
// RUN: gcc -O2 -I%S/Inputs -I%{build}/include %s -L%{build}/lib -Wl,-rpath,%{build}/lib -lfpchain -o program
// RUN: %{check}
#include "work.h"

#include <errno.h>
#include <fpchain.h>
#include <sys/syscall.h>
#include <unistd.h>

BUSY(wanted)
BUSY(unwanted)
BUSY(elsewhere)

int main(void) {
  REQUIRE(fpchain_profile_stop() == 0);
  unwanted(20);
  for (int round = 0; round < 6; round++) {
    REQUIRE(fpchain_profile_start(0) == 0);
    REQUIRE(fpchain_profile_start(0) == 0);
    wanted(20);
    REQUIRE(fpchain_profile_stop() == 0);
    unwanted(10);
  }
  REQUIRE(fpchain_profile_start("") == ENOENT);
  REQUIRE(fpchain_profile_start("none/out.data") == ENOENT);
  REQUIRE(fpchain_profile_start("/dev/full") == ENOSPC);
  REQUIRE(fpchain_profile_start("named.data") == 0);
  elsewhere(40);
  REQUIRE(fpchain_profile_stop() == 0);
  // Nothing is left for exit to write.
  syscall(SYS_exit_group, 0);
}
