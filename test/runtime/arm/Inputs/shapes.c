// One function for each shape of frame. Each checks its values and, unless the
// mode promises no records, its chain. No libc header is used, so that this
// also builds as Thumb-1, which has no hard-float ABI.
#include "chain.h"
#include <stdarg.h>

#ifdef NO_RECORDS
#define EXPECT(names) NO_TAIL_CALL()
#else
#define EXPECT(names) chain_expect(names)
#endif
#define SAME(got, want) chain_expect_value(#got, (long)(got), want)

static volatile int one = 1;

NOINLINE static void escape(volatile void *p) {
  __asm__ volatile("" ::"r"(p) : "memory");
}
NOINLINE int leaf(int a) { return a + one; }

NOINLINE int leaf_with_locals(int a) {
  volatile int words[5];
  words[one] = a;
  return words[1];
}

NOINLINE int stack_arguments(int a, int b, int c, int d, char e, short f,
                             long long g, int h) {
  EXPECT("stack_arguments main");
  return a + b + c + d + e + f + (int)(g >> 32) + h;
}

NOINLINE int variadic(int count, ...) {
  va_list list;
  va_start(list, count);
  int sum = 0;
  while (count--) {
    sum += va_arg(list, int);
    sum += (int)va_arg(list, double);
  }
  va_end(list);
  EXPECT("variadic main");
  return sum;
}

struct small {
  int words[20];
};
struct large {
  int words[560];
};

NOINLINE int split_structure(int a, struct small s) {
  escape(&s);
  EXPECT("split_structure main");
  return a + s.words[0] + s.words[19];
}

NOINLINE int last_of(struct large s) { return s.words[559]; }

// Its arguments are too large to be part of its own frame, so sp moves.
NOINLINE int large_call(void) {
  static struct large s = {.words[559] = 5};
  volatile int local = 2;
  int result = last_of(s);
  EXPECT("large_call main");
  return result + local;
}

NOINLINE int dynamic(int size, int b, int c, int d, int e) {
  volatile char *bytes = __builtin_alloca(size);
  bytes[size - 1] = (char)b;
  EXPECT("dynamic main");
  return bytes[size - 1] + c + d + e;
}

NOINLINE int realigned(int a, int b, int c, int d, int e) {
  _Alignas(64) volatile int words[4] = {a, b, c, d};
  escape(words);
  EXPECT("realigned main");
  return (int)((unsigned long)words % 64) + words[3] + e;
}

NOINLINE int realigned_dynamic(int size, int b, int c, int d, int e) {
  _Alignas(128) volatile int words[4] = {size, b, c, d};
  volatile char bytes[size];
  escape(words);
  bytes[0] = 1;
  EXPECT("realigned_dynamic main");
  return (int)((unsigned long)words % 128) + words[3] + bytes[0] + e;
}

NOINLINE int huge(int a, int b, int c, int d, int e) {
  volatile short halves[35000];
  halves[0] = (short)a, halves[17001] = (short)b, halves[34999] = (short)c;
  escape(halves);
  EXPECT("huge main");
  return halves[0] + halves[17001] + halves[34999] + d + e;
}

NOINLINE static double halve(double x) { return x / 2; }

NOINLINE int saves_vfp(double a, double b) {
  double sum = halve(a) + halve(b);
  EXPECT("saves_vfp main");
  return (int)(sum + a + b);
}

NOINLINE int fast_path(int a) {
  if (a < 5)
    return a;
  int result = leaf(a);
  EXPECT("fast_path main");
  return result + a;
}

NOINLINE int four(int a, int b, int c, int d) {
  EXPECT("four main");
  return a + b + c + d;
}
static int (*volatile pointer)(int, int, int, int) = four;

// With r0 to r3 taken, the target is in r12 while the record is popped.
NOINLINE int indirect_tail_call(int a, int b, int c, int d) {
  a = leaf(a);
#if defined(__thumb__) && !defined(__thumb2__)
  return a + b + c + d;
#else
  __attribute__((musttail)) return pointer(a, b, c, d);
#endif
}

// The if-converter would predicate the whole of the first epilogue.
NOINLINE int conditional_tail_call(int a) {
  int b = leaf(a);
  if (b > 3)
    return leaf(b);
  one = 1;
  return leaf_with_locals(a) + b;
}

// A dynamic frame is addressed from the frame pointer. These values fill the
// registers while it is used at offsets beyond the reach of any instruction.
#define EACH(X)                                                                \
  X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13)
#define LOAD(n) int v##n = one + (n);
#define PIN(n) __asm__ volatile("" : "+r"(v##n));
#define ADD(n) sum += v##n;

NOINLINE int crowded(int size) {
  struct {
    volatile double real[3];
    volatile short far[3];
    char gap[230];
    volatile short near[12];
  } local;
  escape(__builtin_alloca(size));
  EACH(LOAD)
  EACH(PIN)
  local.real[1] = 2, local.far[1] = 3, local.near[0] = 4, local.near[11] = 5;
  EACH(PIN)
  EXPECT("crowded main");
  int sum = (int)local.real[1] + local.far[1] + local.near[0] + local.near[11];
  EACH(ADD)
  return sum;
}

static __thread volatile int per_thread = 3;
NOINLINE int reads_tls(void) { return per_thread; }

// In ARM state these need pairs of registers.
NOINLINE int exchanges(long long a, long long b) {
  static volatile long long cell;
  cell = a;
#if __ARM_ARCH >= 7
  EACH(LOAD)
  long long old = __sync_val_compare_and_swap(&cell, a, b);
  EACH(PIN)
  int sum = (int)((old + cell) >> 32);
  EACH(ADD)
  return sum;
#else
  return (int)((cell + b) >> 32) + 105;
#endif
}

int main(void) {
  static struct small s = {{1, [19] = 2}};
  int n = one;
  SAME(leaf(n), 2);
  SAME(leaf_with_locals(n + 6), 7);
  SAME(stack_arguments(n, 2, 3, 4, 5, 6, 7LL << 32, 8), 36);
  SAME(variadic(n + 2, 1, 2.0, 3, 4.0, 5, 6.0), 21);
  SAME(split_structure(n, s), 4);
  SAME(large_call(), 7);
  SAME(dynamic(n + 20, 1, 2, 3, 4), 10);
  SAME(realigned(n, 2, 3, 4, 5), 9);
  SAME(realigned_dynamic(n + 20, 2, 3, 4, 5), 10);
  SAME(huge(n, 2, 3, 4, 5), 15);
  SAME(saves_vfp(n * 2, 4), 9);
  SAME(fast_path(n), 1);
  SAME(fast_path(n + 9), 21);
  SAME(indirect_tail_call(n, 2, 3, 4), 11);
  SAME(conditional_tail_call(n), 3);
  SAME(conditional_tail_call(n + 4), 7);
  SAME(crowded(n), 119);
  SAME(reads_tls(), 3);
  SAME(exchanges((long long)n << 32, 2LL << 32), 108);
  return 0;
}
