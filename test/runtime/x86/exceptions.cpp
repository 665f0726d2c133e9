// Cleanups and handlers see the chain, also when the exception has crossed a
// changed convention or a tail call that moved the stack.
//
// DEFINE: %{files} = -Wno-override-module %s %S/Inputs/invokes.ll -o %t
// RUN: fpchain-c++ %{x64} %{oracle-x64} -O0 %{files} && %t
// RUN: fpchain-c++ %{x64} %{oracle-x64} -O2 %{files} && %t
// RUN: fpchain-c++ %{x64} %{oracle-x64} -O2 --frames=calls %{files} && %t
// RUN: fpchain-c++ %{i386} %{oracle-i386} -O2 -fno-pie -no-pie %{files} && %{run-i386} %t

#include "chain.h"

// Each invokes `fail` by some route, 100 times, and returns the sum of `step`.
extern "C" int through_ghccc(int step);
extern "C" int through_tailcc(int step);

extern "C" NOINLINE void fail() { throw 1; }

extern "C" NOINLINE void in_pad() {
  chain_expect("in_pad * main");
  NO_TAIL_CALL();
}

namespace {
struct Guard {
  [[gnu::always_inline]] ~Guard() { chain_expect("cleans catches main"); }
};
} // namespace

NOINLINE static void cleans() {
  Guard Local;
  fail();
}

NOINLINE static int catches() {
  try {
    cleans();
  } catch (int Value) {
    chain_expect("catches main");
    return Value;
  }
  return 0;
}

int main() { // NOLINT(bugprone-exception-escape): the IR catches
  chain_expect_value("caught", catches(), 1);
  chain_expect_value("ghccc", through_ghccc(3), 300);
  chain_expect_value("tailcc", through_tailcc(5), 500);
}
