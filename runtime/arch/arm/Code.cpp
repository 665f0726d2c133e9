// Code of ARM and Thumb-2 that is known by its bytes.
#include "arch/arm/Arch.h"
#include "unwind/Landmark.h"

namespace fpchain::unwind::arm {

const Landmark Landmarks[] = {
    // mov r7, #SYS_sigreturn; svc, in ARM, Thumb and Thumb-2
    {"77 70 a0 e3 ?? 00 ?? ef", 0, 4, Rule::SignalReturn},
    {"77 27 00 df", 0, 2, Rule::SignalReturn},
    {"4f f0 77 07 00 df", 0, 4, Rule::SignalReturn},
    // The same with SYS_rt_sigreturn. A siginfo_t lies below the context.
    {"ad 70 a0 e3 ?? 00 ?? ef", 0, 4, Rule::SignalReturn, 128},
    {"ad 27 00 df", 0, 2, Rule::SignalReturn, 128},
    {"4f f0 ad 07 00 df", 0, 4, Rule::SignalReturn, 128},
    // makecontext: movs r0, r4; bne setcontext; b exit
    {"04 00 b0 e1 ?? ?? ?? 1a ?? ?? ?? ea", 0, 8, Rule::FiberStart},
    // Boost.Context: str r1, [r0, #0x64]; bx lr; mov r0, #0; bl _exit
    {"64 10 80 e5 1e ff 2f e1 00 00 a0 e3", 8, 8, Rule::FiberStart},
    // clone: ldr r0, [sp, #4]; ldr ip, [sp], #8; blx ip
    {"01 98 5d f8 08 cb e0 47", 0, 12, Rule::Outermost},
    {"04 00 9d e5 08 c0 9d e4 3c ff 2f e1", 0, 16, Rule::Outermost},
    // libgcc's entry points: bl; ldr lr, [sp, #64]; add sp, #72; bx lr
    {"dd f8 40 e0 12 b0 70 47", 0, 0, Rule::Installing},
    {"40 e0 9d e5 48 d0 8d e2 1e ff 2f e1", 0, 0, Rule::Installing},
    // __cxa_end_cleanup does not save lr: push {r1-r4}; bl; pop {r1-r4}; bl
    {"1e b4 ?? ?? ?? ?? 1e bc", 5, 11, Rule::Trusted},
    {"1e 00 2d e9 ?? ?? ?? eb 1e 00 bd e8", 7, 15, Rule::Trusted},
    {}};

bool isPadding(Bytes Gap) {
  constexpr uint16_t Nop = 0xbf00, MovR8R8 = 0x46c0, LldFill = 0xd4d4;
  for (Word At = Gap.Begin; At + 2 <= Gap.End; At += 2)
    if (auto I = Gap.at<uint16_t>(At);
        I && I != Nop && I != MovR8R8 && I != LldFill)
      return false;
  return true;
}

// A function with no table that never returns, such as exit or glibc's
// start_thread, has only its prologue to tell its frame. The nearest push of lr
// may be data or another function's, so what it leads to is checked.
constexpr Word MaxFunctionBytes = 8192;

static Word findArmPrologue(Bytes Code, Word Pc) {
  auto At = [&](Word Address) {
    return Cursor(Code, Address).read<uint32_t>();
  };
  for (Word Push = Pc - 4; Pc - Push < MaxFunctionBytes; Push -= 4) {
    if ((At(Push) & 0xffffe000) != 0xe92d4000 && At(Push) != 0xe52de004)
      continue;
    bool SpillsArguments = (At(Push - 4) & 0xfffffff0) == 0xe92d0000;
    return SpillsArguments ? Push - 4 : Push;
  }
  return 0;
}

static Word findThumbPrologue(Bytes Code, Word Pc) {
  auto At = [&](Word Address) {
    return Cursor(Code, Address).read<uint16_t>();
  };
  for (Word Push = Pc - 2; Pc - Push < MaxFunctionBytes; Push -= 2) {
    // 0xb5 also begins the second half of a branch, or of an access to r11.
    bool IsSecondHalf = At(Push - 2) >= 0xe800 && At(Push - 2) < 0xfa00 &&
                        At(Push - 4) < 0xe800;
    bool IsNarrow = At(Push) >> 8 == 0xb5 && !IsSecondHalf;
    if (!IsNarrow && (At(Push) != 0xe92d || At(Push + 2) >> 13 != 2))
      continue;
    bool SpillsArguments = At(Push - 2) >> 4 == 0xb40;
    return (SpillsArguments ? Push - 2 : Push) | ModeBits;
  }
  return 0;
}

Word findPrologue(Bytes Code, Word Pc) {
  return Pc & ModeBits ? findThumbPrologue(Code, Pc & ~ModeBits)
                       : findArmPrologue(Code, Pc);
}

bool followsCall(Bytes Code, Word Pc) {
  auto I = Cursor(Code, (Pc & ~ModeBits) - 4).read<uint32_t>();
  if (Pc & ModeBits) // bl or blx, and blx with a register
    return (I & 0xc000f800) == 0xc000f000 || (I & 0xff870000) == 0x47800000;
  return bits(I, 27, 24) == 0xb || I >> 25 == 0x7d ||
         (I & 0x0ffffff0) == 0x012fff30;
}

/// Nearly all ARM instructions are unconditional, and few pairs of Thumb ones
/// have those four bits.
Word guessMode(Bytes Code, Word Pc) {
  unsigned Unconditional = 0;
  for (Word At = Pc - 32; Pc % 4 == 0 && At != Pc + 32; At += 4)
    Unconditional += Cursor(Code, At).read<uint32_t>() >> 28 == 0xe;
  return Unconditional >= 7 ? 0 : ModeBits;
}

} // namespace fpchain::unwind::arm
