// AArch64. x86/X86_64.h says what each name means.
#ifndef FPCHAIN_WALK_ARCH_AARCH64_H
#define FPCHAIN_WALK_ARCH_AARCH64_H

#include "fpchain/abi.h"
#include "walk/Bytes.h"

#include <ucontext.h>

namespace fpchain::walk::arch {

constexpr unsigned Fp = 29, Lr = 30, Sp = 31, Pc = 32, Columns = 33;
constexpr unsigned ReturnColumn = Lr;
constexpr unsigned ResultRegister = 0, ArgumentRegister = 0;

constexpr fpchain_layout Layout = FPCHAIN_LAYOUT_AARCH64;
constexpr int PreviousFpOffset = 0, ReturnAddressOffset = 8;
constexpr bool RecordEndsFrame = false;
constexpr int RedZoneBytes = 0;
constexpr Word ModeBits = 0;

/// xpaclri is a no-op on a processor that cannot sign.
inline Word stripSignature(Word Address) {
  register Word X30 asm("x30") = Address;
  asm("hint #7" : "+r"(X30));
  return X30;
}

template <class Reader> void readContext(Word *Values, Reader Read) {
  for (unsigned I = 0; I < Columns; ++I)
    Values[I] = Read(offsetof(ucontext_t, uc_mcontext.regs) + I * WordBytes);
}

[[gnu::always_inline]] inline uint64_t capture(Word (&Values)[Columns]) {
  asm volatile("stp x19, x20, [%1, 19*8]; stp x21, x22, [%1, 21*8]\n"
               "stp x23, x24, [%1, 23*8]; stp x25, x26, [%1, 25*8]\n"
               "stp x27, x28, [%1, 27*8]; str x29, [%1, 29*8]\n"
               "mov x16, sp; adr x17, .; stp x16, x17, [%1, 31*8]"
               : "=m"(Values)
               : "r"(Values)
               : "x16", "x17");
  return 0x1bff80000;
}

inline long systemCall(long Number, Word A = 0, Word B = 0, Word C = 0,
                       Word D = 0) {
  register long X8 asm("x8") = Number;
  register Word X0 asm("x0") = A, X1 asm("x1") = B, X2 asm("x2") = C,
                   X3 asm("x3") = D;
  asm volatile("svc 0"
               : "+r"(X0)
               : "r"(X8), "r"(X1), "r"(X2), "r"(X3)
               : "memory");
  return static_cast<long>(X0);
}

} // namespace fpchain::walk::arch

#endif
