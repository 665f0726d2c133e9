// 32-bit ARM and Thumb-2 in each record layout, for the unwinder on any host.
#ifndef FPCHAIN_ARCH_ARM_ARCH_H
#define FPCHAIN_ARCH_ARM_ARCH_H

#include "unwind/Landmark.h"

namespace fpchain::unwind {
namespace arm {

constexpr int WordBytes = 4;
constexpr unsigned Ip = 12, Sp = 13, Lr = 14, Pc = 15;
constexpr Word ModeBits = 1;

extern const Landmark Landmarks[];
void decode(Scanner &S);
bool isPadding(Bytes Gap);
bool followsCall(Bytes Code, Word Pc);
Word findPrologue(Bytes Code, Word Pc);
Word guessMode(Bytes Code, Word Pc);

constexpr Machine describe(fpchain_layout Layout) {
  Machine M;
  M.WordBytes = WordBytes;
  M.Fp = Layout == FPCHAIN_LAYOUT_ARM_R7 ? 7 : 11;
  M.Sp = Sp;
  M.Pc = Pc;
  M.ReturnColumn = Lr;
  M.DwarfD8 = 264;
  M.Columns = Pc + 1 + 2 * Machine::Vectors;
  M.CalleeSaved = columnsFrom(4, 11) | columnsFrom(Pc + 1, M.Columns - 1);
  M.InContext = {8, nullptr, 24, 25};
  M.InStatus = {0, nullptr, 16};

  M.Layout = Layout;
  M.PreviousFpOffset = Layout == FPCHAIN_LAYOUT_ARM_APCS ? -12 : 0;
  M.ReturnAddressOffset = Layout == FPCHAIN_LAYOUT_ARM_APCS ? -4 : 4;
  M.ModeBits = ModeBits;
  M.HasEhabi = true;

  M.Landmarks = Landmarks;
  M.Decode = decode;
  M.IsPadding = isPadding;
  M.FollowsCall = followsCall;
  M.FindPrologue = findPrologue;
  M.GuessMode = guessMode;
  return M;
}

} // namespace arm

namespace machines {
inline constexpr Machine ARM_APCS = arm::describe(FPCHAIN_LAYOUT_ARM_APCS),
                         ARM_AAPCS = arm::describe(FPCHAIN_LAYOUT_ARM_AAPCS),
                         ARM_R7 = arm::describe(FPCHAIN_LAYOUT_ARM_R7);
} // namespace machines
} // namespace fpchain::unwind

#endif
