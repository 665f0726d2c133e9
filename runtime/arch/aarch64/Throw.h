// What a C++ throw must ask of an AArch64 processor. See x86_64/Throw.h.
#ifndef FPCHAIN_ARCH_AARCH64_THROW_H
#define FPCHAIN_ARCH_AARCH64_THROW_H

#include <stdint.h>

namespace fpchain::throwing {

[[gnu::always_inline]] inline bool hasHiddenState(uintptr_t Capabilities) {
  // chkfeat clears the bit if there is a guarded control stack.
  register uintptr_t NoControlStack asm("x16") = 1;
  asm volatile("hint #40" : "+r"(NoControlStack));
  if (!NoControlStack)
    return true;
  // TPIDR2_EL0 is set while a caller's ZA array waits to be saved.
  constexpr uintptr_t HasSme = 1 << 23;
  uintptr_t LazySave = 0;
  if (Capabilities & HasSme)
    asm volatile("mrs %0, S3_3_C13_C0_5" : "=r"(LazySave));
  return LazySave;
}

} // namespace fpchain::throwing

#endif
