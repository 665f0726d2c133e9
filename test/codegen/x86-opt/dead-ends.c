// Two calls that never return, made with different registers saved, must not be
// merged: whoever unwinds through the merged one would restore garbage.
// RUN: fpchain-cc %{x64} -O2 -mllvm -verify-machineinstrs -S %s -o - | FileCheck %s
// CHECK-LABEL: two_ways_to_fail:
// CHECK-COUNT-2: callq fail

long get(long);
_Noreturn void fail(int, int, int);
extern volatile long first, second;

long two_ways_to_fail(long a, long b) {
  if (a < 0) {
    first = 1;
    fail(1, 2, 3);
  }
  if (a == 0)
    return 0;
  long sum = get(a) + b;
  if (sum < 0) {
    second = sum;
    fail(1, 2, 3);
  }
  return get(sum) + b;
}
