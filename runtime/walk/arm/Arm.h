// 32-bit ARM and Thumb-2, in the record layout that the runtime is built for.
// x86/X86_64.h says what each name means.
#ifndef FPCHAIN_WALK_ARCH_ARM_H
#define FPCHAIN_WALK_ARCH_ARM_H

#include "fpchain/abi.h"
#include "walk/Bytes.h"

#include <ucontext.h>

namespace fpchain::walk::arch {

constexpr fpchain_layout Layout = FPCHAIN_RUNTIME_LAYOUT;

constexpr unsigned Fp = Layout == FPCHAIN_LAYOUT_ARM_R7 ? 7 : 11;
constexpr unsigned Ip = 12, Sp = 13, Lr = 14, Pc = 15, Columns = 16;
constexpr unsigned ReturnColumn = Lr;
constexpr unsigned ResultRegister = 0, ArgumentRegister = 0;

constexpr int PreviousFpOffset = Layout == FPCHAIN_LAYOUT_ARM_APCS ? -12 : 0;
constexpr int ReturnAddressOffset = Layout == FPCHAIN_LAYOUT_ARM_APCS ? -4 : 4;
constexpr bool RecordEndsFrame = false;
constexpr int RedZoneBytes = 0;
constexpr Word ModeBits = 1;

inline Word stripSignature(Word Address) { return Address; }

template <class Reader> void readContext(Word *Values, Reader Read) {
  for (unsigned I = 0; I < Columns; ++I)
    Values[I] = Read(offsetof(ucontext_t, uc_mcontext.arm_r0) + I * WordBytes);
  Values[Pc] |= bit(Read(offsetof(ucontext_t, uc_mcontext.arm_cpsr)), 5);
}

[[gnu::always_inline]] inline uint64_t capture(Word (&Values)[Columns]) {
  asm volatile("add r12, %1, #4*4; stm r12, {r4-r11}; str sp, [%1, #13*4]\n"
               "mov r12, pc\n"
#ifdef __thumb__
               "orr r12, r12, #1\n"
#endif
               "str r12, [%1, #15*4]"
               : "=m"(Values)
               : "r"(Values)
               : "r12");
  return 0xaff0;
}

/// In SystemCall.S, because the number goes in r7, which may hold the chain.
extern "C" long fpchain_walk_svc(Word A, Word B, Word C, Word D, long Number);

inline long systemCall(long Number, Word A = 0, Word B = 0, Word C = 0,
                       Word D = 0) {
  return fpchain_walk_svc(A, B, C, D, Number);
}

} // namespace fpchain::walk::arch

#endif
