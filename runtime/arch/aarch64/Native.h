// What a walk of this process needs. x86_64/Native.h says what each name means.
#ifndef FPCHAIN_ARCH_AARCH64_NATIVE_H
#define FPCHAIN_ARCH_AARCH64_NATIVE_H

#include "arch/aarch64/Arch.h"

#include <ucontext.h>

namespace fpchain::walk {

using namespace unwind;

static constexpr const Machine &Native = machines::AARCH64;
static_assert(Native.InContext.slotOf(Native.Sp) * sizeof(Word) ==
              offsetof(ucontext_t, uc_mcontext.sp));

[[gnu::always_inline]] inline void capture(Word (&Values)[MaxColumns]) {
  asm volatile("stp x19, x20, [%1, 19*8]; stp x21, x22, [%1, 21*8]\n"
               "stp x23, x24, [%1, 23*8]; stp x25, x26, [%1, 25*8]\n"
               "stp x27, x28, [%1, 27*8]; str x29, [%1, 29*8]\n"
               "mov x16, sp; adr x17, .; stp x16, x17, [%1, 31*8]"
               : "=m"(Values)
               : "r"(Values)
               : "x16", "x17");
}

} // namespace fpchain::walk

#endif
