// A split-stack function tests for room before its prologue, and may go on in a
// new segment. The chain crosses the segments through __morestack's own record.
//
// RUN: fpchain-cc %{x64} -O2 -fsplit-stack -fuse-ld=gold %s -o %t && %t
// RUN: fpchain-cc %{x64} -O2 -fsplit-stack -fuse-ld=gold --frames=calls %s -o %t && %t
// RUN: fpchain-cc %{i386} -O2 -fsplit-stack -S %s -o - | FileCheck %s
// CHECK-LABEL: descend:
// CHECK:       cmpl %gs:48,
// CHECK:       movl %esp, %ebp

enum { DEPTH = 20000 }; // 20 MB, more than the first stack holds

static void **outermost;

__attribute__((noinline)) static int descend(int left) {
  volatile char ballast[1000];
  ballast[0] = 0;
  if (left)
    return descend(left - 1) + ballast[0];
  int records = 0;
  for (void **fp = __builtin_frame_address(0); fp != outermost; fp = *fp)
    records++;
  return records;
}

int main(void) {
  outermost = __builtin_frame_address(0);
  return descend(DEPTH) <= DEPTH;
}
