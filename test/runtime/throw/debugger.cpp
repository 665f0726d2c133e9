// gdb's catchpoints work, and so does `next` over a call that throws. An
// exception with no handler aborts with its thrower still on the stack, which
// the core file then shows.
//
// RUN: fpchain-c++ --unwinder=fpchain -g -O0 %s -o %t
// RUN: UNWINDER=fpchain gdb -nx -batch -ex 'break catcher' -ex run -ex 'catch throw' \
// RUN:   -ex 'catch rethrow' -ex 'catch catch' -ex continue -ex 'print $_exception' -ex bt \
// RUN:   -ex continue -ex continue -ex 'delete 2 3 4' -ex continue -ex next -ex next \
// RUN:   -ex delete -ex continue -ex 'gcore %t.core' %t 2>&1 | FileCheck %s
// RUN: gdb -nx -batch -ex bt %t %t.core | FileCheck %s --check-prefix=CORE
// RUN: rm %t.core
//
// CHECK: (exception thrown)
// CHECK: $1 = 42
// CHECK: __fpchain_throw
// CHECK: in thrower
// CHECK: in catcher
// CHECK: (exception caught)
// CHECK: (exception rethrown)
// CHECK: Breakpoint 1, catcher
// CHECK: } catch (int) {
// CHECK: SIGABRT
//
// CORE: std::terminate
// CORE: in thrower
// CORE: in main
#include "Inputs/Trace.h"

void thrower() { throw 42; }

void catcher() {
  try {
    thrower();
  } catch (int) {
    try {
      throw;
    } catch (...) {
    }
  }
}

int main() {
  expectUnwinder();
  catcher();
  catcher();
  thrower();
}
