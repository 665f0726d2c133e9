// Bitcode that was built without fpchain gets its records at link time, and
// bitcode that was built with it keeps its own mode.
//
// RUN: clang -O2 -flto=full -DLIBRARY -I%{root}/test/oracle -c %s -o %t.full.o
// RUN: clang -O2 -flto=thin -DLIBRARY -I%{root}/test/oracle -c %s -o %t.thin.o
// RUN: fpchain-cc %{oracle-x64} -O2 -flto=full %s %t.full.o -o %t && %t
// RUN: fpchain-cc %{oracle-x64} -O0 -flto=thin %s %t.thin.o -o %t && %t
//
// RUN: fpchain-cc -O2 -flto=thin --frames=reserve -DLIBRARY -I%{root}/test/oracle -c %s -o %t.reserve.o
// RUN: fpchain-cc %{oracle-x64} -O2 -flto=thin %s %t.reserve.o -o %t
// RUN: not %t 2>&1 | FileCheck %s
//
// A link without the plugin is not silent.
// RUN: clang -fuse-ld=lld -shared %t.reserve.o -o %t.so 2>&1 | FileCheck %s --check-prefix=STOCK
// RUN: fpchain-cc -shared -Wl,--fatal-warnings %t.reserve.o -o %t.so
// RUN: llvm-nm %t.so | not grep tripwire
// STOCK: warning: {{.*}}this link runs without the fpchain plugin
//
// CHECK: chain: got callback library{{$| [^m]}}

#include "chain.h"

int library(int (*function)(void));

#ifdef LIBRARY
NOINLINE int library(int (*function)(void)) { return function() + 1; }
#else
NOINLINE static int callback(void) {
  chain_expect("callback library main");
  return -1;
}

int (*volatile chosen)(void) = callback;

int main(void) {
  chain_expect_value("result", library(chosen), 0);
  return 0;
}
#endif
