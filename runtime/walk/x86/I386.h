// i386. X86_64.h says what each name means.
#ifndef FPCHAIN_WALK_ARCH_I386_H
#define FPCHAIN_WALK_ARCH_I386_H

#include "fpchain/abi.h"
#include "walk/Bytes.h"

#include <ucontext.h>

namespace fpchain::walk::arch {

constexpr unsigned Sp = 4, Fp = 5, Pc = 8, Columns = 9;
constexpr unsigned ReturnColumn = Pc;
constexpr unsigned ResultRegister = 0, ArgumentRegister = 0;

constexpr fpchain_layout Layout = FPCHAIN_LAYOUT_I386;
constexpr int PreviousFpOffset = 0, ReturnAddressOffset = 4;
constexpr bool RecordEndsFrame = true;
constexpr int RedZoneBytes = 0;
constexpr Word ModeBits = 0;

inline Word stripSignature(Word Address) { return Address; }

template <class Reader> void readContext(Word *Values, Reader Read) {
  constexpr uint8_t Slots[Columns] = {REG_EAX, REG_ECX, REG_EDX,
                                      REG_EBX, REG_ESP, REG_EBP,
                                      REG_ESI, REG_EDI, REG_EIP};
#pragma unroll
  for (unsigned I = 0; I < Columns; ++I)
    Values[I] = Read(offsetof(ucontext_t, uc_mcontext) + Slots[I] * WordBytes);
}

[[gnu::always_inline]] inline uint64_t capture(Word (&Values)[Columns]) {
  asm volatile("mov %%ebx, 3*4(%1); mov %%esp, 4*4(%1); mov %%ebp, 5*4(%1)\n"
               "mov %%esi, 6*4(%1); mov %%edi, 7*4(%1)\n"
               "call 1f; 1: popl 8*4(%1)"
               : "=m"(Values)
               : "a"(Values));
  return 0x1f8;
}

inline long systemCall(long Number, Word A = 0, Word B = 0, Word C = 0,
                       Word D = 0) {
  asm volatile("int $0x80"
               : "+a"(Number)
               : "b"(A), "c"(B), "d"(C), "S"(D)
               : "memory");
  return Number;
}

} // namespace fpchain::walk::arch

#endif
