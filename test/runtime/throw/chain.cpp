// The oracle judges each instruction from the throw to the end of the handler.
//
// DEFINE: %{build-it} = --unwinder=fpchain -O2 %s -u fpchain_backtrace_context -Wl,-z,now -o %t
// DEFINE: %{judge} = %{oracle} --manual --json %t.json plain=unbroken tables=exact fpchain=everywhere -- %t
// RUN: export UNWINDER=fpchain
// RUN: fpchain-c++ %{oracle-x64} %{build-it} && %{judge} && %{python} %S/Inputs/unbroken.py %t.json
// RUN: fpchain-c++ %{a64} -mbranch-protection=standard %{oracle-a64} %{build-it}
// RUN: %{judge} && %{python} %S/Inputs/unbroken.py %t.json
//
// RUN: for target in '%{x64}' '%{a64}'; do \
// RUN:   fpchain-c++ $target --unwinder=fpchain %S/Inputs/which.cpp -o %t && \
// RUN:   fpchain check %t | grep '0 break the chain, 0 undecided' || exit; done
#include "Inputs/Trace.h"
#include "oracle.h"

static volatile int Count;

struct Cleanup {
  ~Cleanup() { Count = Count + 1; }
};
struct Base {};
struct Error : Base {};

NOINLINE static void thrower() { throw Error(); }

NOINLINE static void middle() {
  Cleanup C;
  thrower();
}

NOINLINE static void rethrower() {
  try {
    middle();
  } catch (Error &) {
    throw;
  }
}

NOINLINE static void catcher(void *) {
  try {
    rethrower();
  } catch (int) {
    abort();
  } catch (Base &) {
    Count = 0;
  }
}

int main() {
  expectUnwinder();
  catcher(nullptr);
  oracle_run(catcher, nullptr);
}
