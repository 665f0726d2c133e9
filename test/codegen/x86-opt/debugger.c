// From the prologue on, gdb shows each variable's true value, or says that it is
// optimized out, and a line breakpoint stops in each copy of a block.
// DEFINE: %{cc} = fpchain-cc %{x64} -O2 -g %s -o %t
// DEFINE: %{gdb} = gdb -batch -nx -x %S/Inputs/variables.py %t 2>&1 | FileCheck %s
// RUN: %{cc} && %{gdb}
// RUN: %{cc} --frames=calls && %{gdb}
// RUN: %{cc} --frames=calls -mllvm -experimental-debug-variable-locations=false && %{gdb}

// -g changes no code, and the information is well formed.
// RUN: %{cc} --frames=calls -c && llvm-dwarfdump --verify --quiet %t
// RUN: llvm-objcopy -O binary -j .text %t %t.debug
// RUN: %{cc} --frames=calls -c -g0 && llvm-objcopy -O binary -j .text %t - | cmp - %t.debug

#define OPAQUE __attribute__((noinline, weak))
#define UNLIKELY(x) __builtin_expect(!!(x), 0)
struct Triple {
  long x, y, z;
};
volatile long sink;

OPAQUE long get(long x) { return x + 1; }

// Arguments on the stack are seen before the record is linked, and after.
// CHECK: on_stack: triple = {x = 11, y = 12, z = 13}{{$}}
OPAQUE long on_stack(long rare, long b, long c, long d, long e, long f,
                     long seventh, struct Triple triple) {
  sink = b;
  if (UNLIKELY(rare))
    return get(triple.y + seventh) + 1;
  sink = c, sink = d, sink = e, sink = f;
  return sink;
}

// Once the frame is freed a signal may overwrite the array, as the script does.
// CHECK: freed: array[0] = 77 | <optimized out>{{$}}
OPAQUE long freed(long rare) {
  volatile long array[100];
  sink = 1;
  if (UNLIKELY(rare)) {
    array[rare - 1] = 77;
    sink = get(1);
  }
  sink = 2, sink = 3, sink = 4, sink = 5, sink = 6;
  return sink;
}

// The array is found where it was moved to, above the saved registers.
// CHECK: raised: array[1] = 88{{( \| <optimized out>)?$}}
OPAQUE long raised(long a, long b) {
  volatile long array[4];
  array[a & 2] = 0, array[1] = 88;
  return get(1) * a + b + array[1];
}

// CHECK: copied: kept = 40{{( \| <optimized out>)?$}}
// CHECK: the last line has 2 locations and 2 hits
// CHECK: locals there: kept{{$}}
OPAQUE long copied(long rare, long *p) {
  long kept = p[0];
  if (UNLIKELY(rare))
    p[1] = get(kept);
  return kept * p[2]; // the last line
}

OPAQUE long scramble(long x) {
  __asm__ volatile("mov $-1, %%eax; mov %%rax, %%rsi; mov %%rax, %%rdx"
                   :
                   :
                   : "rax", "rsi", "rdx");
  return x;
}

// Seen from a callee, variables are where the call cannot change them.
// CHECK: from scramble: late_copy has wide = 20, narrow = 30{{$}}
OPAQUE long late_copy(long rare, long wide, int narrow) {
  sink = wide;
  if (UNLIKELY(rare))
    sink = scramble(1);
  return wide + (narrow * narrow);
}

// CHECK: from scramble: sunk_save has first = 6{{$}}
OPAQUE long sunk_save(long rare) {
  if (!rare)
    return 0;
  long first = get(5);
  return scramble(1) * first;
}

int main(void) {
  for (long rare = 0; rare < 2; rare++) {
    on_stack(rare, 2, 3, 4, 5, 6, 7, (struct Triple){11, 12, 13});
    freed(rare);
    raised(rare, 2);
    copied(rare, (long[]){40, 0, 2});
    late_copy(rare, 20, 30);
    sunk_save(rare);
  }
}
