// Prints what became of the flags that the user and the build system gave.
#include <stdio.h>

unsigned outer(void);

int main(void) {
  outer();
#ifdef __OPTIMIZE__
  puts("optimized");
#endif
#ifdef USER_FLAG
  puts("user flag");
#endif
  return 0;
}
