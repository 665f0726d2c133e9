// A handler on a small signal stack may leave by longjmp, throw or exec. It
// leaves no signal of the sampler's blocked, and its thread is sampled again.
//
// RUN: %{fresh}
// RUN: fpchain-c++ -p -O2 -D_FORTIFY_SOURCE=2 -I%S/Inputs %s -o program
// RUN: export FPCHAIN_OUTPUT=out.data
// DEFINE: %{sampled} = %{expect} out.data 'ms("spin afterwards") > 30'
// RUN: ./program jump && %{sampled}
// RUN: ./program jump nodefer && %{sampled}
// RUN: ./program throw && %{sampled}
// RUN: env FPCHAIN_CLOCK=timer ./program jump && %{sampled}
// RUN: ./program exec | grep -Ex 'SigBlk:.0*200'
// RUN: ./program exec nodefer | grep -Ex 'SigBlk:.0*'
#include "work.h"

#include <atomic>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string_view>
#include <unistd.h>

static std::string_view How;
static jmp_buf Landing;
static std::atomic<bool> Done;

extern "C" {
BUSY(spin)

NOINLINE void afterwards() {
  for (int I = 0; I != 4; ++I) {
    spin(70);
    usleep(150000);
  }
}
}

static void onSignal(int) {
  if (How == "exec")
    execlp("grep", "grep", "SigBlk", "/proc/self/status", nullptr);
  if (How == "throw")
    throw 1;
  _longjmp(Landing, 1);
}

static void *work(void *) {
  static char Memory[28 << 10];
  stack_t Stack = {Memory, 0, sizeof Memory};
  REQUIRE(sigaltstack(&Stack, nullptr) == 0);
  spin(10);
  // raise is declared not to throw.
  int (*volatile Raise)(int) = raise;
  try {
    if (!_setjmp(Landing))
      Raise(SIGUSR1);
    // NOLINTNEXTLINE(bugprone-empty-catch)
  } catch (int) {
  }
  sigset_t Own;
  sigemptyset(&Own);
  sigaddset(&Own, SIGUSR1);
  pthread_sigmask(SIG_UNBLOCK, &Own, nullptr);
  afterwards();
  Done = true;
  for (;;)
    pause();
}

int main(int Count, char **Arguments) {
  How = Arguments[1];
  alarm(100);
  struct sigaction Action = {}, Installed;
  Action.sa_handler = onSignal;
  Action.sa_flags = SA_ONSTACK | (Count > 2 ? SA_NODEFER : 0);
  sigaction(SIGUSR1, &Action, nullptr);
  pthread_t Thread;
  REQUIRE(pthread_create(&Thread, nullptr, work, nullptr) == 0);
  while (!Done)
    usleep(10000);
  REQUIRE(pthread_cancel(Thread) == 0 && pthread_join(Thread, nullptr) == 0);

  sigaction(SIGUSR1, nullptr, &Installed);
  REQUIRE(Installed.sa_handler == onSignal);
  REQUIRE(sigisemptyset(&Installed.sa_mask));
  REQUIRE(signal(SIGUSR1, SIG_DFL) == onSignal);
}
