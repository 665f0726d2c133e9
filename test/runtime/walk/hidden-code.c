// A caller's code may be unreadable, as it is on its way to huge pages.
// RUN: fpchain-cc %{walk} -DLIBRARY -shared -fPIC -fuse-ld=lld %s -o %t.so
// RUN: fpchain-cc %{walk} %s %t.so -o %t && %t
#ifdef LIBRARY
void outer(void (*callback)(void)) {
  callback();
  __asm__ volatile("");
}
#else
#include "recorded.h"

#include <sys/mman.h>

void outer(void (*callback)(void));

NOINLINE static void hide(void) {
  CALLBACK();
  char *page = __builtin_return_address(0);
  page -= (uintptr_t)page % 4096;
  REQUIRE(mprotect(page, 4096, PROT_NONE) == 0);
  struct trace t;
  EXPECT_WHOLE(t, NULL);
  REQUIRE(mprotect(page, 4096, PROT_READ | PROT_EXEC) == 0);
}

NOINLINE static void call(void) {
  FRAME();
  outer(hide);
}

int main(void) { call(); }
#endif
