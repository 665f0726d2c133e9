// The chain is whole in cleanups and handlers. A frame that is addressed from
// x19 survives preserve_none, whether the callee returns or throws.
//
// DEFINE: %{cxx} = fpchain-c++ %{a64} %{oracle-a64} -fuse-ld=lld -Wno-vla-cxx-extension %s -o %t
// RUN: %{cxx} -O2 -mbranch-protection=standard && %{run-a64} %t
// RUN: %{cxx} -O0 && %{run-a64} %t
// RUN: %{cxx} -Oz --frames=calls && %{run-a64} %t
// RUN: %{cxx} -O2 --frames=off -fno-omit-frame-pointer && not --crash %{run-a64} %t

#include "chain.h"

struct Cleanup {
  __attribute__((always_inline)) ~Cleanup() {
    chain_expect("middle catcher main");
  }
};

NOINLINE __attribute__((preserve_none)) void wreck(bool throws) {
  __asm__ volatile("mov x19, #8" ::: "x19");
  if (throws)
    throw 1;
}

NOINLINE void middle(int count) {
  Cleanup cleanup;
  volatile long fixed[600], variable[count];
  fixed[0] = variable[0] = 5;
  wreck(false);
  chain_expect_value("unaligned", fixed[0] + variable[0], 10);
  wreck(true);
}

NOINLINE void catcher(int count) {
  alignas(256) volatile long fixed = 7;
  volatile long variable[count];
  variable[0] = 1;
  wreck(false);
  fixed = fixed + 1;
  try {
    wreck(true);
  } catch (int) {
    fixed = fixed + 1;
  }
  try {
    middle(count);
  } catch (int) {
    chain_expect("catcher main");
  }
  chain_expect_value("aligned", fixed + variable[0], 10);
}

int main(int argc, char **) {
  try {
    catcher(argc);
  } catch (...) {
    return 1;
  }
}
