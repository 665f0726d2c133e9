// LLVM moves a variable's location to a register that it knows to be saved.
// Between these two passes it knows that of those saved on some paths only.
// RUN: fpchain-cc %{x64} -O2 -g -S -emit-llvm %s -o - \
// RUN:   | %{llc} -stop-before=fpchain-x86-list-saves -o %t.mir
// RUN: %{llc} -run-pass=fpchain-x86-list-saves,livedebugvalues,fpchain-x86-unlist-saves \
// RUN:   %t.mir -o - | FileCheck %s --check-prefix=X86
// X86:      $r14 = MOV64rr {{.*}}$rax
// X86-NOT:  CALL
// X86:      DBG_VALUE{{.*}} $r14
//
// RUN: fpchain-cc %{a64} -O2 -g -S -emit-llvm %s -o - \
// RUN:   | %{llc} -stop-before=fpchain-aarch64-list-saves -o %t.mir
// RUN: %{llc} -run-pass=fpchain-aarch64-list-saves,livedebugvalues,fpchain-aarch64-unlist-saves \
// RUN:   %t.mir -o - | FileCheck %s --check-prefix=A64
// A64:      $x19 = ORRXrs $xzr, {{.*}}$x1
// A64-NEXT: DBG_VALUE $x19
long get(long);

long rare_call(long rare, long kept) {
  if (__builtin_expect(rare, 0)) {
    long first = get(0);
    return get(first) + get(kept) + first + kept;
  }
  return 0;
}
