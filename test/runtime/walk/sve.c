// The size of a frame that holds SVE vectors depends on the vector length.
// RUN: try() { "$@" -O2 -march=armv8.2-a+sve -DMIDDLE -c %s -o %t.o && \
// RUN:   fpchain-cc %{a64} %{walk} %s %t.o -o %t && for bytes in 16 64 256; do \
// RUN:   %{run-a64} -cpu max,sve-default-vector-length=$bytes %t || return; done; }
// RUN: try aarch64-linux-gnu-gcc -fomit-frame-pointer
// RUN: try aarch64-linux-gnu-gcc
// RUN: try clang %{a64} -fomit-frame-pointer
// RUN: try fpchain-cc %{a64}

extern void *middle_return;
void middle(void (*callback)(void));

#ifdef MIDDLE
#include <arm_sve.h>

void middle(void (*callback)(void)) {
  middle_return = __builtin_return_address(0);
  svuint8_t kept = svindex_u8(0, 1);
  __asm__ volatile("" : "+w"(kept));
  callback();
  __asm__ volatile("" : : "w"(kept));
}
#else
#include "recorded.h"

void *middle_return;

static void check(void) {
  CALLBACK();
  struct trace t;
  EXPECT_WHOLE(t, NULL);
  REQUIRE(t.pcs[2] == middle_return && !count_kind(&t, FPCHAIN_ENTRY_TRUSTED));
}

int main(void) {
  CALLBACK();
  middle(check);
  return 0;
}
#endif
