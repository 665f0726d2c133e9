/* Compiled once with fpchain, and once as the foreign library. */
#include "Stack.h"

#define TIMES8(each, n)                                                        \
  each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) \
      each(n##7)
#define TIMES64(each, n)                                                       \
  TIMES8(each, n##0)                                                           \
  TIMES8(each, n##1) TIMES8(each, n##2) TIMES8(each, n##3) TIMES8(each, n##4)  \
      TIMES8(each, n##5) TIMES8(each, n##6) TIMES8(each, n##7)
#define TIMES512(each, n)                                                      \
  TIMES64(each, n##0)                                                          \
  TIMES64(each, n##1) TIMES64(each, n##2) TIMES64(each, n##3)                  \
      TIMES64(each, n##4) TIMES64(each, n##5) TIMES64(each, n##6)              \
          TIMES64(each, n##7)

#ifdef FOREIGN
#define STEPS foreign_steps
#define ALL(each) TIMES512(each, 0)
#else
#define STEPS compiled_steps
#define ALL(each)                                                              \
  TIMES512(each, 00)                                                           \
  TIMES512(each, 01) TIMES512(each, 02) TIMES512(each, 03) TIMES512(each, 04)  \
      TIMES512(each, 05) TIMES512(each, 06) TIMES512(each, 07)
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
