// What a walk of this process needs on x86-64.
#ifndef FPCHAIN_ARCH_X86_64_NATIVE_H
#define FPCHAIN_ARCH_X86_64_NATIVE_H

#include "arch/x86_64/Arch.h"

#include <ucontext.h>

namespace fpchain::walk {

using namespace unwind;

static constexpr const Machine &Native = machines::X86_64;
static_assert(Native.InContext.slotOf(Native.Sp) * sizeof(Word) ==
              offsetof(ucontext_t, uc_mcontext.gregs[REG_RSP]));

/// Stores the pc, sp and callee-saved general registers of the function that
/// this is inlined into.
[[gnu::always_inline]] inline void capture(Word (&Values)[MaxColumns]) {
  asm volatile("mov %%rbx, 3*8(%1); mov %%rbp, 6*8(%1); mov %%rsp, 7*8(%1)\n"
               "mov %%r12, 12*8(%1); mov %%r13, 13*8(%1)\n"
               "mov %%r14, 14*8(%1); mov %%r15, 15*8(%1)\n"
               "lea 0(%%rip), %%rax; mov %%rax, 16*8(%1)"
               : "=m"(Values)
               : "r"(Values)
               : "rax");
}

} // namespace fpchain::walk

#endif
