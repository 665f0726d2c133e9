// One function can take another mode; a later flag cannot take the record away.
//
// RUN: fpchain-cc %{x64} -O2 -fomit-frame-pointer -S %s -o - | FileCheck %s
// RUN: fpchain-cc %{x64} -O2 -Rpass=fpchain -c %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: fpchain-cc %{x64} -O2 -fsave-optimization-record -c %s -o %t.o
// RUN: FileCheck %s --check-prefix=YAML < %t.opt.yaml
// YAML:      Pass: fpchain
// YAML-NEXT: Name: {{FramePointer|OptOut}}

#include <fpchain/annotate.h>

void slow(void);

// CHECK-LABEL: opted_out:
// CHECK-NOT:   rbp
// CHECK-NOT:   .fpchain.code
// REMARK-DAG: annotation.c:[[#@LINE+1]]:{{.*}} remark: opted_out: left as it is, because it opts out
FPCHAIN_FRAMES("off") int opted_out(int x) { return x + 1; }

// CHECK-LABEL: only_calls:
// CHECK-NOT:   rbp
// CHECK:       .fpchain.code
// REMARK-DAG: remark: only_calls: set frame-pointer to 'non-leaf' from '{{.*}}' for mode 'calls'
FPCHAIN_FRAMES("calls") int only_calls(int x) { return x + 2; }

// CHECK-LABEL: plain:
// CHECK:       movq %rsp, %rbp
int plain(int x) { return x + 3; }
