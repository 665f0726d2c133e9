/* A library with one function, which -DNAME= names. */
#include "work.h"

BUSY(NAME)

void run(double ms) {
  NAME(ms);
  NO_TAIL_CALL();
}
