// i386, for the unwinder on any host.
#ifndef FPCHAIN_ARCH_I386_ARCH_H
#define FPCHAIN_ARCH_I386_ARCH_H

#include "arch/x86/Decode.h"

namespace fpchain::unwind {
namespace x86 {

extern const Landmark Landmarks32[];

// eax, ecx, edx, ebx, esp, ebp, esi, edi, eip
inline constexpr uint8_t Context32[] = {11, 10, 9, 8, 7, 6, 5, 4, 14},
                         Status32[] = {6, 1, 2, 0, 15, 5, 3, 4, 12},
                         Perf32[] = {0, 2, 3, 1, 7, 6, 4, 5, 8};

constexpr Machine describe32() {
  Machine M;
  M.WordBytes = 4;
  M.Sp = 4;
  M.Fp = 5;
  M.Pc = M.ReturnColumn = 8;
  M.Columns = 9;
  M.CalleeSaved = 1 << 3 | columnsFrom(5, 7);
  M.InContext = {5, Context32, 0, 26};
  M.InStatus = {0, Status32};
  M.InPerf = {0, Perf32};

  M.Layout = FPCHAIN_LAYOUT_I386;
  M.ReturnAddressOffset = 4;
  M.RecordEndsFrame = true;

  M.Landmarks = Landmarks32;
  M.Decode = decode;
  M.IsPadding = isPadding;
  M.FollowsCall = followsCall;
  return M;
}

} // namespace x86

namespace machines {
inline constexpr Machine I386 = x86::describe32();
} // namespace machines
} // namespace fpchain::unwind

#endif
