// What a walk of this process needs. x86_64/Native.h says what each name means.
#ifndef FPCHAIN_ARCH_ARM_NATIVE_H
#define FPCHAIN_ARCH_ARM_NATIVE_H

#include "arch/arm/Arch.h"

#include <ucontext.h>

namespace fpchain::walk {

using namespace unwind;

static constexpr const Machine &Native =
    FPCHAIN_RUNTIME_LAYOUT == FPCHAIN_LAYOUT_ARM_APCS ? machines::ARM_APCS
    : FPCHAIN_RUNTIME_LAYOUT == FPCHAIN_LAYOUT_ARM_R7 ? machines::ARM_R7
                                                      : machines::ARM_AAPCS;
static_assert(Native.InContext.slotOf(Native.Sp) * sizeof(Word) ==
              offsetof(ucontext_t, uc_mcontext.arm_sp));

[[gnu::always_inline]] inline void capture(Word (&Values)[MaxColumns]) {
  asm volatile("add r12, %1, #4*4; stm r12, {r4-r11}; str sp, [%1, #13*4]\n"
               "mov r12, pc\n"
#ifdef __thumb__
               "orr r12, r12, #1\n"
#endif
               "str r12, [%1, #15*4]"
               : "=m"(Values)
               : "r"(Values)
               : "r12");
}

} // namespace fpchain::walk

#endif
