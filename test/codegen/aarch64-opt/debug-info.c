// Where the record is not linked, an argument on the stack is found from sp.
// RUN: fpchain-cc %{a64} -O2 -g --frames=calls -S -emit-llvm %s -o - \
// RUN:   | %{llc} -stop-before=fpchain-aarch64-debug-info -o %t.mir
// RUN: not grep 'DBG_VALUE $sp' %t.mir
// RUN: %{llc} -run-pass=fpchain-aarch64-debug-info %t.mir -o - | FileCheck %s
volatile long sink;
long get(long);

// CHECK: [[LAST:![0-9]+]] = !DILocalVariable(name: "last"
// CHECK: bb.0
// CHECK: DBG_VALUE $sp, {{.*}}[[LAST]],
// CHECK: $fp = frame-setup ADDXri $sp
// CHECK: DBG_VALUE $fp, {{.*}}[[LAST]],
long on_stack(long rare, long b, long c, long d, long e, long f, long g, long h,
              volatile long last) {
  sink = b, sink = c, sink = d, sink = e, sink = f, sink = g, sink = h;
  if (__builtin_expect(rare, 0))
    return get(last) + 1;
  return sink;
}
