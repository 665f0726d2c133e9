// Frames that are not plain, or not optimized, stay as LLVM laid them out.
// RUN: fpchain-cc %{x64} -O2 -S %s -o - | FileCheck %s --check-prefixes=CHECK,PLAIN
// DEFINE: %{stock} = fpchain-cc -O2 -S %s -o - -mllvm -verify-machineinstrs
// DEFINE: %{check} = FileCheck %s --implicit-check-not=leave
// RUN: %{stock} %{x64} -mllvm -fpchain-x86-optimize=false | %{check}
// RUN: %{stock} %{x64} -O0 | %{check}
// RUN: %{stock} %{x64} -mno-red-zone | %{check}
// RUN: %{stock} %{x64} -mspeculative-load-hardening | %{check}
// RUN: %{stock} %{x64} -mlvi-cfi | %{check}
// RUN: %{stock} %{x64} -fzero-call-used-regs=used | %{check}
// RUN: %{stock} %{x64} -fsanitize=thread | %{check}
// RUN: %{stock} %{x64} -fbasic-block-sections=all | %{check}
// RUN: %{stock} %{x64} -fsplit-machine-functions | %{check}
// RUN: %{stock} %{x64} -mllvm -enable-split-machine-functions | %{check}
// RUN: %{stock} %{i386} | %{check}

void fill(void *);
__attribute__((returns_twice)) int twice(void *);

// CHECK-LABEL: plain:
// PLAIN: leave
void plain(void) {
  char array[32];
  fill(array);
}

// CHECK-LABEL: realigned:
// CHECK-NOT: leave
void realigned(void) {
  _Alignas(64) char array[32];
  fill(array);
}

// CHECK-LABEL: dynamic:
// CHECK-NOT: leave
void dynamic(int size) { fill(__builtin_alloca(size)); }

// CHECK-LABEL: returns_twice:
// CHECK-NOT: leave
int returns_twice(void) {
  char array[32];
  return twice(array) + 1;
}

// CHECK-LABEL: frame_address:
// CHECK-NOT: leave
void frame_address(void) {
  void *array[4] = {__builtin_frame_address(0)};
  fill(array);
}

// CHECK-LABEL: sets_stack_pointer:
// CHECK-NOT: leave
#ifdef __x86_64__
register unsigned long stack_pointer __asm__("rsp");
#else
register unsigned long stack_pointer __asm__("esp");
#endif
void sets_stack_pointer(unsigned long to) {
  char array[32];
  fill(array);
  stack_pointer = to;
}

// CHECK-LABEL: callee_pops:
// CHECK-NOT: leave
#ifdef __x86_64__
__attribute__((swiftasynccall)) void pops(long, long, long, long, long, long,
                                          long, void *);
#else
#define pops(...)
#endif
void callee_pops(void) {
  char array[32];
  pops(1, 2, 3, 4, 5, 6, 7, array);
  fill(array);
}
