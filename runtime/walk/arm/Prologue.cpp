// A function with no table that never returns, such as exit or glibc's
// start_thread, has only its prologue to tell its frame. The nearest push of lr
// may be data or another function's, so what it leads to is checked.
#include "walk/Arch.h"

namespace fpchain::walk::arch {

constexpr Word MaxFunctionBytes = 8192;

static Word findArmPrologue(Span Code, Word Pc) {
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

static Word findThumbPrologue(Span Code, Word Pc) {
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

Word findPrologue(Span Code, Word Pc) {
  return Pc & ModeBits ? findThumbPrologue(Code, Pc & ~ModeBits)
                       : findArmPrologue(Code, Pc);
}

bool followsCall(Span Code, Word Pc) {
  auto I = Cursor(Code, (Pc & ~ModeBits) - 4).read<uint32_t>();
  if (Pc & ModeBits) // bl or blx, and blx with a register
    return (I & 0xc000f800) == 0xc000f000 || (I & 0xff870000) == 0x47800000;
  return bits(I, 27, 24) == 0xb || I >> 25 == 0x7d ||
         (I & 0x0ffffff0) == 0x012fff30;
}

} // namespace fpchain::walk::arch
