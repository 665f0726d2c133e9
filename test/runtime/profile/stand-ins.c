// The other names of the functions that have stand-ins behave as they do.
//
// RUN: %{fresh}
// RUN: export FPCHAIN_OUTPUT=out.data
// DEFINE: %{run} = ./program && %{expect} out.data 'near(ms("spin"), 40)'
// RUN: %{profiled} %s -o program && %{run}
// RUN: %{profiled} %s -o program -static && %{run}
#include "work.h"

#include <errno.h>
#include <signal.h>

BUSY(spin)

static volatile sig_atomic_t seen;
static void on_signal(int number) { seen = number; }

int main(void) {
  struct sigaction action = {.sa_handler = on_signal};
  REQUIRE(sigaction(SIGFPE, &action, 0) == 0);
  REQUIRE(__sysv_signal(SIGFPE, on_signal) == on_signal);
  REQUIRE(raise(SIGFPE) == 0 && seen == SIGFPE);
  REQUIRE(sysv_signal(SIGFPE, SIG_IGN) == SIG_DFL);
  REQUIRE(sysv_signal(SIGKILL, on_signal) == SIG_ERR && errno == EINVAL);
  spin(40);
  _Exit(0);
}
