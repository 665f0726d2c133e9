/* Compiled once with fpchain, and once as the foreign library. */
#include "Stack.h"

/* The functions are numbered in octal. */
// clang-format off
#define X8(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7)
#define X64(f, n) X8(f, n##0) X8(f, n##1) X8(f, n##2) X8(f, n##3) \
  X8(f, n##4) X8(f, n##5) X8(f, n##6) X8(f, n##7)
#define X512(f, n) X64(f, n##0) X64(f, n##1) X64(f, n##2) X64(f, n##3) \
  X64(f, n##4) X64(f, n##5) X64(f, n##6) X64(f, n##7)
#define X4096(f, n) X512(f, n##0) X512(f, n##1) X512(f, n##2) X512(f, n##3) \
  X512(f, n##4) X512(f, n##5) X512(f, n##6) X512(f, n##7)
// clang-format on

#ifdef FOREIGN
#define STEPS foreign_steps
#define ALL(f) X512(f, 0)
#else
#define STEPS compiled_steps
#define ALL(f) X4096(f, 0)
#endif

/* Frames and functions both vary in size. */
#define DEFINE(n)                                                              \
  static void step##n(const struct step *self) {                               \
    volatile char frame[(n) % 7 * 16 + 1];                                     \
    frame[0] = 0;                                                              \
    self[1].function(self + 1);                                                \
    __asm__ volatile(".rept %c0; nop; .endr"                                   \
                     :                                                         \
                     : "i"((n) % 13 * 8), "r"(frame));                         \
  }
#define LIST(n) {step##n},

ALL(DEFINE)
const struct step STEPS[] = {ALL(LIST)};
