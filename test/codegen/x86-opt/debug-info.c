// Where the record is not linked, an argument on the stack is found from sp.
// RUN: fpchain-cc %{x64} -O2 -g --frames=calls -S -emit-llvm %s -o - \
// RUN:   | %{llc} -stop-before=fpchain-x86-debug-info -o %t.mir
// RUN: not grep 'DBG_VALUE $rsp' %t.mir
// RUN: %{llc} -run-pass=fpchain-x86-debug-info %t.mir -o - | FileCheck %s
struct Triple {
  long x, y, z;
};
volatile long sink;
long get(long);

// CHECK: [[TRIPLE:![0-9]+]] = !DILocalVariable(name: "triple"
// CHECK: bb.0
// CHECK: DBG_VALUE $rsp, {{.*}}[[TRIPLE]],
// CHECK: $rbp = frame-setup MOV64rr $rsp
// CHECK: DBG_VALUE $rbp, {{.*}}[[TRIPLE]],
long on_stack(long rare, struct Triple triple) {
  sink = 1;
  if (__builtin_expect(rare, 0))
    return get(triple.y) + 1;
  return sink;
}
