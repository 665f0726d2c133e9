// What a C++ throw must ask of an x86-64 processor.
#ifndef FPCHAIN_ARCH_X86_64_THROW_H
#define FPCHAIN_ARCH_X86_64_THROW_H

#include <stdint.h>

namespace fpchain::throwing {

/// Whether this thread has more to unwind than its registers and its stack. The
/// argument is AT_HWCAP2.
[[gnu::always_inline]] inline bool hasHiddenState(uintptr_t) {
  // Without a shadow stack this is a no-op.
  uintptr_t ShadowStack = 0;
  asm volatile("rdsspq %0" : "+r"(ShadowStack));
  return ShadowStack;
}

} // namespace fpchain::throwing

#endif
