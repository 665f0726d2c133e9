// Makes compilers emit each kind of frame and of control flow, and runs them.
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#define SHAPE extern "C" __attribute__((noinline))

namespace {
volatile int Sink;
struct Large {
  int Words[9];
};
struct Cleanup {
  ~Cleanup() { Sink = Sink + 1; }
};
} // namespace

SHAPE void shape_use(const void *Pointer) {
  asm volatile("" : : "r"(Pointer) : "memory");
}
SHAPE int shape_leaf(int N) { return N * Sink + 1; }
SHAPE __attribute__((noreturn, cold)) void shape_fail(int N) { exit(N); }

SHAPE int shape_fast_path(int N) {
  if (N < 3)
    return N;
  return shape_leaf(N) + shape_leaf(N - 1);
}

SHAPE int shape_cold(int N) {
  if (__builtin_expect(N < 0, 0)) {
    fprintf(stderr, "%d %d\n", N, shape_leaf(N));
    shape_fail(N);
  }
  return shape_leaf(N) + 1;
}

SHAPE int shape_switch(int N, int M) {
  switch (N) {
  case 0:
    return shape_leaf(M);
  case 1:
    return shape_leaf(M) * 3;
  case 2:
    Sink = M;
    [[fallthrough]];
  case 3:
    return shape_fast_path(M) - M;
  case 4:
    return shape_cold(M) ^ N;
  case 5:
    shape_fail(M);
  case 6:
    return M << 2;
  default:
    return 0;
  }
}

SHAPE int shape_full_switch(int N, int M) {
  switch (N & 7) {
  case 0:
    return shape_leaf(M) + 1;
  case 1:
    return shape_cold(M) + 2;
  case 2:
    return shape_fast_path(M) + 3;
  case 3:
    return Sink;
  case 4:
    return shape_switch(M, M) + 5;
  case 5:
    return M * M;
  default:
    __builtin_unreachable();
  }
}

SHAPE int shape_interpreter(const unsigned char *Code) {
  static const void *const Labels[] = {&&Stop, &&Add, &&Call};
  int Total = 0;
  goto *Labels[*Code++];
Add:
  Total += *Code++;
  goto *Labels[*Code++];
Call:
  Total = shape_leaf(Total);
  goto *Labels[*Code++];
Stop:
  return Total;
}

SHAPE int shape_tail_call(int (*Next)(int), int N) {
  return Next(shape_leaf(N));
}

SHAPE int shape_dynamic(int N) {
  alignas(64) char Aligned[64];
  shape_use(Aligned);
  shape_use(__builtin_alloca(N + 1));
  return Sink;
}

SHAPE int shape_huge() {
  char Bytes[70000];
  shape_use(Bytes);
  return Sink;
}

SHAPE int shape_variadic(int Count, ...) {
  va_list List;
  va_start(List, Count);
  int Total = 0;
  while (Count--)
    Total += shape_leaf(va_arg(List, int));
  va_end(List);
  return Total;
}

// In Thumb, its first two instructions may read as one ARM push.
SHAPE int shape_late_variadic(int A, int B, ...) {
  va_list List;
  va_start(List, B);
  int Total = shape_leaf(A + B + va_arg(List, int));
  va_end(List);
  return Total + 1;
}

SHAPE Large shape_structure(Large Value) {
  shape_use(&Value);
  return Value;
}

// It needs more registers than there are.
SHAPE int shape_pressure(int N) {
  int A = Sink, B = Sink, C = Sink, D = Sink, E = Sink, F = Sink, G = Sink;
#if defined(BORROW) && defined(__aarch64__) // Here LLVM never allocates it.
  asm volatile("mov x9, x29; mov x29, #64; mov x29, x9" : : : "x9");
#endif
  int H = Sink, I = Sink, J = Sink, K = Sink, L = Sink;
  while (N--)
    Sink = shape_leaf(A++ * B-- + C++ * D-- + E++ * F-- + G++ * H--) ^
           (I++ * J-- + K++ * L--);
  return A + B + C + D + E + F + G + H + I + J + K + L;
}

SHAPE void shape_throw(int N) {
  Cleanup Guard;
  if (N > 100)
    throw 1;
  shape_use(&Guard);
}

SHAPE int shape_catch(int N) {
  try {
    Cleanup Guard;
    shape_throw(shape_variadic(8, N, 2, 3, 4, 5, 6, 7, 8) - Sink * 100);
  } catch (int Thrown) {
    return shape_leaf(Thrown);
  }
  return 0;
}

int main(int Count, char **) {
  static const unsigned char Code[] = {1, 5, 2, 1, 7, 0};
  int (*volatile Next)(int) = shape_cold;
  Large (*volatile Copy)(Large) = shape_structure;
  int Total = shape_interpreter(Code) + shape_tail_call(Next, Count) +
              shape_dynamic(Count) + shape_huge() + shape_catch(Count) +
              Copy({{Count}}).Words[0] + shape_pressure(Count + 1);
  for (int N = 0; N < 5; ++N)
    Total += shape_switch(N, Count + N) + shape_full_switch(N, Count);
  shape_use(&Total);
}
