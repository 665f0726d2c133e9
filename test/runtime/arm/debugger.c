// A debugger finds variables that are addressed from the frame pointer, and
// unwinds through the new frames.
//
// DEFINE: %{cc} = fpchain-cc -g -static -fuse-ld=lld %s -o %t/program
// DEFINE: %{debug} = rm -f stub && { timeout 120 qemu-arm -g stub program & } && \
// DEFINE:   timeout 120 sh -c 'until test -S stub; do sleep 0.1; done' && \
// DEFINE:   gdb-multiarch -q -nx -batch -ex 'target remote stub' -ex continue -ex 'bt full' -ex kill \
// DEFINE:   program | FileCheck %s
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %{cc} %{arm} -O0 && %{debug}
// RUN: %{cc} %{thumb} -O2 && %{debug}
// RUN: %{cc} %{arm} -O0 --arm-record=r7 && %{debug}
// RUN: %{cc} %{arm} -O2 --arm-record=r7 && %{debug}

// CHECK: #0 {{.*}}stop (
// CHECK: #1 {{.*}} in dynamic ({{.*}}on_stack=55)
// CHECK:   local = {11, 22}
// CHECK: #2 {{.*}} in main (

static void *volatile escaped;

__attribute__((noinline)) int stop(void) { return *(volatile int *)4; }

__attribute__((noinline)) int dynamic(int size, int b, int c, int d,
                                      int on_stack) {
  int local[2] = {11, 22};
  escaped = __builtin_alloca(size);
  escaped = local;
  escaped = &on_stack;
  return stop() + b + c + d + on_stack;
}

int main(int argc, char **argv) { return dynamic(argc, 2, 3, 4, 55) + 1; }
