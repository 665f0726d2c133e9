// x86-64, for the unwinder on any host.
#ifndef FPCHAIN_ARCH_X86_64_ARCH_H
#define FPCHAIN_ARCH_X86_64_ARCH_H

#include "arch/x86/Decode.h"

namespace fpchain::unwind {
namespace x86 {

extern const Landmark Landmarks64[];

// rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, rip
// clang-format off
inline constexpr uint8_t
    Context64[] = {13, 12, 14, 11,  9,  8, 10, 15,  0,  1,  2,  3,  4,  5,  6,  7, 16},
    Status64[]  = {10, 12, 11,  5, 13, 14,  4, 19,  9,  8,  7,  6,  3,  2,  1,  0, 16},
    Perf64[]    = { 0,  3,  2,  1,  4,  5,  6,  7, 16, 17, 18, 19, 20, 21, 22, 23,  8};
// clang-format on

constexpr Machine describe64() {
  Machine M;
  M.WordBytes = 8;
  M.Fp = 6;
  M.Sp = 7;
  M.Pc = M.ReturnColumn = 16;
  M.Columns = 17;
  M.CalleeSaved = 1 << 3 | 1 << M.Fp | columnsFrom(12, 15);
  M.ArgumentRegister = 5;
  M.InContext = {5, Context64, 0, 27};
  M.InStatus = {0, Status64};
  M.InPerf = {0, Perf64};

  M.Layout = FPCHAIN_LAYOUT_X86_64;
  M.ReturnAddressOffset = 8;
  M.RecordEndsFrame = true;
  M.RedZoneBytes = 128;

  M.Landmarks = Landmarks64;
  M.Decode = decode;
  M.IsPadding = isPadding;
  M.FollowsCall = followsCall;
  return M;
}

} // namespace x86

namespace machines {
inline constexpr Machine X86_64 = x86::describe64();
} // namespace machines
} // namespace fpchain::unwind

#endif
