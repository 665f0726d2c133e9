// Code of AArch64 that is known by its bytes.
#include "arch/aarch64/Arch.h"
#include "unwind/Landmark.h"

namespace fpchain::unwind::aarch64 {

const Landmark Landmarks[] = {
    // mov x8, #SYS_rt_sigreturn; svc 0. A siginfo_t lies below the context.
    {"68 11 80 d2 01 00 00 d4", 0, 4, Rule::SignalReturn, 128},
    // makecontext: nop or bti; mov x0, x19; cbnz x0, setcontext; b exit
    {"?? ?? 03 d5 e0 03 13 aa ?? ?? ?? b5 ?? ?? ?? 17", 0, 12,
     Rule::FiberStart},
    // Boost.Context: str x1, [x0, #0x98]; ret; mov x0, #0; bl _exit
    {"01 4c 00 f9 c0 03 5f d6 00 00 80 d2", 8, 8, Rule::FiberStart},
    {}};

bool isPadding(Bytes Gap) {
  constexpr uint32_t Nop = 0xd503201f, LldFill = 0xd4d4d4d4;
  for (Word At = Gap.Begin; At + 4 <= Gap.End; At += 4)
    if (auto I = Gap.at<uint32_t>(At); I && I != Nop && I != LldFill)
      return false;
  return true;
}

bool followsCall(Bytes Code, Word Pc) {
  auto I = Cursor(Code, Pc - 4).read<uint32_t>();
  // bl, and blr with or without authentication
  return Pc % 4 == 0 && (I >> 26 == 0x25 || (I & 0xfefff000) == 0xd63f0000);
}

} // namespace fpchain::unwind::aarch64
