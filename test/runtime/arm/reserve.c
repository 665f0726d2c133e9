// A library built with --frames=reserve costs the stack one frame, where one
// built by stock clang ends it.
//
// DEFINE: %{library} = fpchain-cc %{thumb} -O2 -DLIBRARY -c %s -o %t.o
// DEFINE: %{program} = fpchain-cc %{thumb} %{checked} -O2 %s %t.o -o %t
// RUN: %{library} --frames=reserve && %{program} && %{run-arm} %t
// RUN: %{library} --frames=off && %{program} && not %{run-arm} %t
//
// GCC's own apcs records join the chain.
// RUN: arm-linux-gnueabihf-gcc -O2 -marm -mapcs-frame -fno-omit-frame-pointer -DLIBRARY -c %s -o %t.o
// RUN: %{program} -DCLIENT='"client "' && %{run-arm} %t

int vendor(int (*callback)(int), int seed);

#ifdef LIBRARY
// More values live across the call than there are registers to keep them in.
#define EACH(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9)
#define LOAD(n)                                                                \
  int v##n = seed;                                                             \
  __asm__ volatile("" : "+r"(v##n));
#define ADD(n) sum += v##n;

int vendor(int (*callback)(int), int seed) {
  EACH(LOAD)
  int sum = callback(seed);
  EACH(ADD)
  return sum;
}
#else
#include "chain.h"

#ifndef CLIENT
#define CLIENT ""
#endif

NOINLINE int callback(int seed) {
  chain_expect("callback vendor " CLIENT "main");
  return seed;
}

NOINLINE int client(int seed) { return vendor(callback, seed) + 1; }

int main(void) {
  chain_expect_value("sum", client(1), 12);
  return 0;
}
#endif
