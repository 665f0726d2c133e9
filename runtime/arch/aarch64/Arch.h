// AArch64, for the unwinder on any host.
#ifndef FPCHAIN_ARCH_AARCH64_ARCH_H
#define FPCHAIN_ARCH_AARCH64_ARCH_H

#include "unwind/Landmark.h"

namespace fpchain::unwind {
namespace aarch64 {

constexpr int WordBytes = 8;
constexpr unsigned Fp = 29, Lr = 30, Sp = 31, Pc = 32;

extern const Landmark Landmarks[];
void decode(Scanner &S);
bool isPadding(Bytes Gap);
bool followsCall(Bytes Code, Word Pc);

inline Word stripSignature(Word Address) {
#ifdef __aarch64__
  // xpaclri is a no-op on a processor that cannot sign.
  register Word X30 asm("x30") = Address;
  asm("hint #7" : "+r"(X30));
  return X30;
#else
  // Linux maps nothing higher unless it is asked to.
  return Address & ((uint64_t(1) << 48) - 1);
#endif
}

constexpr Machine describe() {
  Machine M;
  M.WordBytes = WordBytes;
  M.Fp = Fp;
  M.Sp = Sp;
  M.Pc = Pc;
  M.ReturnColumn = Lr;
  M.DwarfD8 = 72;
  M.DwarfVg = 46;
  M.Columns = Pc + 1 + Machine::Vectors + 1;
  M.CalleeSaved =
      columnsFrom(19, Fp) | columnsFrom(Pc + 1, Pc + Machine::Vectors);
  M.StripSignature = stripSignature;
  M.InContext = {23, nullptr, 0, 22};

  M.Layout = FPCHAIN_LAYOUT_AARCH64;
  M.ReturnAddressOffset = 8;
  M.MangledReturnOffset = 88;

  M.Landmarks = Landmarks;
  M.Decode = decode;
  M.IsPadding = isPadding;
  M.FollowsCall = followsCall;
  return M;
}

} // namespace aarch64

namespace machines {
inline constexpr Machine AARCH64 = aarch64::describe();
} // namespace machines
} // namespace fpchain::unwind

#endif
