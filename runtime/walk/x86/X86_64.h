// x86-64. The comments here say what each name means on every target.
#ifndef FPCHAIN_WALK_ARCH_X86_64_H
#define FPCHAIN_WALK_ARCH_X86_64_H

#include "fpchain/abi.h"
#include "walk/Bytes.h"

#include <ucontext.h>

namespace fpchain::walk::arch {

constexpr unsigned Fp = 6, Sp = 7, Pc = 16, Columns = 17;
constexpr unsigned ReturnColumn = Pc;
constexpr unsigned ResultRegister = 0, ArgumentRegister = 5;

constexpr fpchain_layout Layout = FPCHAIN_LAYOUT_X86_64;
constexpr int PreviousFpOffset = 0, ReturnAddressOffset = 8;

/// Whether the caller's sp is known to be just past the record.
constexpr bool RecordEndsFrame = true;

/// Bytes below sp that a signal leaves alone.
constexpr int RedZoneBytes = 128;

/// Bits of a pc that select an instruction set and are no part of the address.
constexpr Word ModeBits = 0;

/// Turns a saved return address into a pc.
inline Word stripSignature(Word Address) { return Address; }

/// Fills all columns. Read takes an offset into a ucontext_t.
template <class Reader> void readContext(Word *Values, Reader Read) {
  constexpr uint8_t Slots[Columns] = {
      REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
      REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
      REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
#pragma unroll
  for (unsigned I = 0; I < Columns; ++I)
    Values[I] = Read(offsetof(ucontext_t, uc_mcontext) + Slots[I] * WordBytes);
}

/// Stores the pc, sp and callee-saved registers of the function that this is
/// inlined into, and returns their columns as a mask.
[[gnu::always_inline]] inline uint64_t capture(Word (&Values)[Columns]) {
  asm volatile("mov %%rbx, 3*8(%1); mov %%rbp, 6*8(%1); mov %%rsp, 7*8(%1)\n"
               "mov %%r12, 12*8(%1); mov %%r13, 13*8(%1)\n"
               "mov %%r14, 14*8(%1); mov %%r15, 15*8(%1)\n"
               "lea 0(%%rip), %%rax; mov %%rax, 16*8(%1)"
               : "=m"(Values)
               : "r"(Values)
               : "rax");
  return 0x1f0c8;
}

/// A system call that leaves errno alone, and returns its negative.
inline long systemCall(long Number, Word A = 0, Word B = 0, Word C = 0,
                       Word D = 0) {
  register Word R10 asm("r10") = D;
  asm volatile("syscall"
               : "+a"(Number)
               : "D"(A), "S"(B), "d"(C), "r"(R10)
               : "rcx", "r11", "memory");
  return Number;
}

} // namespace fpchain::walk::arch

#endif
