// Each demand fails on a stock build that deserves it.
//
// DEFINE: %{cc} = clang -O2 -fuse-ld=lld %s -o %t
// DEFINE: %{fp} = -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer
//
// RUN: %{cc} %{x64} %{oracle-x64}
// RUN: not %{oracle} plain=unbroken -- %t 2>&1 | FileCheck %s --check-prefix=OMITTED
// RUN: %{cc} %{thumb} %{oracle-thumb} %{fp}
// RUN: not %{oracle} plain=unbroken --layout=apcs -- %t 2>&1 | FileCheck %s --check-prefix=OMITTED
// OMITTED:      oracle: plain is broken at
// OMITTED-NEXT:   want {{.*}}outer main
// OMITTED:      oracle: plain=unbroken fails
//
// RUN: %{cc} %{x64} %{oracle-x64} %{fp}
// RUN: %{oracle} plain=unbroken --list=functions -- %t | FileCheck %s --check-prefix=LIST
// RUN: not %{oracle} plain=linked -- %t 2>&1 | FileCheck %s --check-prefix=WRAPPED
// RUN: not %{oracle} plain=exact -- %t
// RUN: %{cc} %{a64} %{oracle-a64} %{fp}
// RUN: not %{oracle} plain=linked -- %t 2>&1 | FileCheck %s --check-prefix=WRAPPED
// LIST:         plain in lookup: steps={{[0-9]+}} exact=0 lost={{[1-9]}} broken=0
// WRAPPED:      oracle: plain is unlinked at lookup+
// WRAPPED-NEXT:   want lookup outer main
// WRAPPED-NEXT:   got lookup main
//
// RUN: %{cc} %{x64} %{oracle-x64} %{fp} -fno-asynchronous-unwind-tables
// RUN: not %{oracle} tables=exact -- %t 2>&1 | FileCheck %s --check-prefix=TABLES
// RUN: %{cc} %{a64} %{oracle-a64} %{fp} -fno-asynchronous-unwind-tables -funwind-tables
// RUN: not %{oracle} tables=exact -- %t 2>&1 | FileCheck %s --check-prefix=TABLES
// TABLES: oracle: tables=exact fails
//
// RUN: %{cc} -I%{root}/test/oracle
// RUN: not %{oracle} plain -- %t 2>&1 | FileCheck %s --check-prefix=ABSENT
// ABSENT: no compiled code was stepped

#include "chain.h"

static volatile int sink;

NOINLINE int miss(int key) { return sink = key; }

NOINLINE int lookup(int key) {
  if (__builtin_expect(key != 0, 1))
    return key;
  return miss(key) + 1;
}

NOINLINE int outer(int key) { return lookup(key) + sink; }

int main(int argc, char **argv) {
  (void)argv;
  return outer(argc) - 1;
}
