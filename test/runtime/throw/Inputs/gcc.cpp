// Frames whose tables only GCC writes, or only before C++17.
#include <cstdio>

void allowsOnlyInt(void (*Body)()) throw(int) { Body(); }

void allowsNothing(void (*Body)()) noexcept { Body(); }

int *volatile Nowhere;

void faults() {
  struct Local {
    ~Local() { puts("~faulting"); }
  } L;
  *Nowhere = 1;
}
