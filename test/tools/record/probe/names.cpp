// RUN: %{fresh} && clang++ -O2 -g %s -o names
// DEFINE: %{at} = fpchain record -o out.data --probe=ptrace --at
//
// RUN: %{at} shop::sell -- ./names 2>&1 | grep 'wrote 3 hits'
// RUN: %{at} ' shop::sell(char const *) ' -- ./names 2>&1 | grep 'wrote 2 hits'
// RUN: %{at} 'shop::sell(const char*)' --at 'main(void)' -- ./names 2>&1 | grep 'wrote 3 hits'
// RUN: %{at} _ZN4shop4sellEi --at names:hidden -- ./names 2>&1 | grep 'wrote 2 hits'
// RUN: %{at} libc:puts --at 'twice<int>' -- ./names 2>&1 | grep 'wrote 3 hits'
// RUN: fpchain report out.data --callers puts | FileCheck %s --check-prefix=REPORT
// REPORT: 3 hits of libc:puts, twice<int>
// REPORT: shop::sell(char const*)
// RUN: fpchain-record -o out.data --at shop::sell -- ./names 2>&1 | grep 'wrote 3 hits'
// RUN: %{at} sometimes -- ./names 2>&1 | FileCheck %s --check-prefix=INLINED
// INLINED: warning: sometimes is also inlined in main; those calls are not counted
// INLINED: wrote 1 hits
//
// Each of these is refused before the program runs.
// RUN: rm out.data && gcc -D_GNU_SOURCE %S/Inputs/starts.c -o starts
// RUN: clang --target=i686-linux-gnu -static %S/Inputs/calls.c -o calls32
// RUN: (not %{at} shop::sel -- ./names; not %{at} libc.so.6:putz -- ./names; \
// RUN:  not %{at} always -- ./names; not %{at} : -- ./names; \
// RUN:  not %{at} unmovable -- ./starts; not %{at} probed -- ./calls32; \
// RUN:  not %{at} main --off-cpu -- ./names; not fpchain record --probe=ptrace ./names \
// RUN: ) 2>&1 | FileCheck %s --implicit-check-not=sold
// RUN: test ! -e out.data
// CHECK: error: no function 'shop::sel'; did you mean shop::sell?
// CHECK: error: no function 'libc.so.6:putz'; did you mean {{.*}}libc.so.6:puts
// CHECK: error: no function 'always': it is inlined wherever names calls it
// CHECK: error: --at takes NAME or LIBRARY:NAME
// CHECK: error: cannot probe unmovable with ptrace: its first instruction is a system call
// CHECK: error: --at is not supported for this program's architecture
// CHECK: error: --at records calls and not time
// CHECK: error: --probe needs --at
//
// A library that never comes is an error at the end.
// RUN: not %{at} libnever.so:f -- ./names 2>&1 | FileCheck %s --check-prefix=NEVER
// NEVER: libnever.so:f is not loaded yet
// NEVER: error: no function 'libnever.so:f', for libnever.so is not loaded
#include <cstdio>

static volatile int Sum;

namespace shop {
[[gnu::noinline]] void sell(int Count) { Sum = Count; }
[[gnu::noinline]] void sell(const char *What) { Sum = puts(What); }
} // namespace shop

namespace {
[[gnu::noinline]] void hidden() { Sum = 1; }
} // namespace

template <class T> [[gnu::noinline]] void twice(T Value) { Sum = 2 * Value; }
extern "C" void sometimes() { Sum = 3; }
static void always() { Sum = 4; }
void (*volatile Pointer)() = sometimes;

int main() {
  shop::sell(1);
  shop::sell("sold");
  shop::sell("sold");
  hidden();
  twice(1);
  twice(1L);
  sometimes();
  always();
  Pointer();
}
