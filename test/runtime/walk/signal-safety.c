// The first walk of a process, which fills every cache, fits in 4 KiB of stack.
// RUN: %{each-target} -Wl,-z,lazy
//
// A walk calls libc only through pointers that are bound at start-up, and only
// functions that neither lock nor allocate. The other names are only compared.
// RUN: for library in %{build}/lib/libfpchain.a %{build}/lib/fpchain/*/libfpchain.a; do llvm-nm -A -u $library; done \
// RUN:   | grep -E ':(walk|unwind|formats|arch-.*-(Code|Decode))' | grep -vE 'Jit|PerfMap' | awk '{ print $NF }' | grep -vE 'fpchain|__aeabi_unwind|_GLOBAL_OFFSET' \
// RUN:   | LC_ALL=C sort -u | xargs | FileCheck --match-full-lines %s
// CHECK: __errno_location _dl_debug_addr _dl_find_object exit getauxval gnu_get_libc_version pthread_exit
#include "recorded.h"

#include <signal.h>
#include <string.h>

enum { PAINT = 0xa5, ALLOWED_BYTES = 4096 };
static unsigned char alternate[1 << 16];
static struct trace first, second;
static uintptr_t handler_frame;

static void on_signal(int number, siginfo_t *info, void *context) {
  (void)number, (void)info;
  handler_frame = (uintptr_t)__builtin_frame_address(0);
  TAKE(first, NULL);
  TAKE(second, context);
}

static int compare(const void *a, const void *b) {
  raise(SIGUSR1);
  return a < b;
}

int main(void) {
  memset(alternate, PAINT, sizeof alternate);
  sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, 0);
  struct sigaction action = {.sa_sigaction = on_signal,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK};
  sigaction(SIGUSR1, &action, NULL);
  int values[] = {1, 2};
  qsort(values, 2, sizeof *values, compare);

  REQUIRE(first.result.end == FPCHAIN_END_COMPLETE);
  REQUIRE(second.result.count == first.result.count - 2);
  size_t untouched = 0;
  while (alternate[untouched] == PAINT)
    untouched++;
  size_t used = handler_frame - (uintptr_t)(alternate + untouched);
  printf("%zu bytes of stack\n", used);
  REQUIRE(used <= ALLOWED_BYTES);
  return 0;
}
