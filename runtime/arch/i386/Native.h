// What a walk of this process needs. x86_64/Native.h says what each name means.
#ifndef FPCHAIN_ARCH_I386_NATIVE_H
#define FPCHAIN_ARCH_I386_NATIVE_H

#include "arch/i386/Arch.h"

#include <ucontext.h>

namespace fpchain::walk {

using namespace unwind;

static constexpr const Machine &Native = machines::I386;
static_assert(Native.InContext.slotOf(Native.Sp) * sizeof(Word) ==
              offsetof(ucontext_t, uc_mcontext.gregs[REG_ESP]));

[[gnu::always_inline]] inline void capture(Word (&Values)[MaxColumns]) {
  asm volatile("mov %%ebx, 3*4(%1); mov %%esp, 4*4(%1); mov %%ebp, 5*4(%1)\n"
               "mov %%esi, 6*4(%1); mov %%edi, 7*4(%1)\n"
               "call 1f; 1: popl 8*4(%1)"
               : "=m"(Values)
               : "a"(Values));
}

} // namespace fpchain::walk

#endif
