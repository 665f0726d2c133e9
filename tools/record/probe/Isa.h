// What probes must know of an instruction set. Each has a file in arch/.
#ifndef FPCHAIN_TOOLS_RECORD_PROBE_ISA_H
#define FPCHAIN_TOOLS_RECORD_PROBE_ISA_H

#include "process/Abi.h"

#include <array>
#include <csignal>

namespace fpchain::record {

using namespace process;

/// No instruction is longer, and no relocated copy.
constexpr size_t MaxInstructionBytes = 16, BufferBytes = 64;

/// Code that does elsewhere what one instruction would, and then jumps back.
struct Relocated {
  /// A thread that is at Offset in the code is, to the program, at Pc.
  struct Point {
    size_t Offset;
    Word Pc;
    /// What it has pushed for an instruction that is not complete.
    unsigned PushedBytes = 0;
  };
  std::string Code;
  std::vector<Point> Points;
};

using CallArguments = std::array<uint64_t, 6>;

/// Code is what was at a function's entry, and may go on past one instruction.
struct Isa {
  std::string_view Trap, SystemCall;
  /// The si_code of a trap, and how far it leaves the pc beyond its address.
  int TrapCode;
  unsigned TrapAdvance;
  /// Indices in a RegisterSet.
  size_t Pc, Sp, Result;
  long Mmap, Munmap, Madvise;
  /// The relocations that can hold what an ifunc chose.
  uint32_t IRelative, JumpSlot, GlobalData;
  /// The kernel single-steps past a hardware breakpoint. A tracer that resumes
  /// the thread cancels the step, which leaves its breakpoints switched off.
  bool StepsOverBreakpoints;
  /// The kernel decides after a stop how to restart the interrupted call, so a
  /// call of ours in between takes nothing from it.
  bool RestartsAfterStop;

  /// The size of Go's check for room on the stack, or 0. A function starts
  /// over after its stack has grown, so its probe must follow that.
  size_t (*GoCheckBytes)(std::string_view Function);
  bool (*JumpsToStart)(std::string_view Function);
  /// Empty if Emulate or Relocate can stand in for the instruction.
  std::string (*WhyUnmovable)(std::string_view Code);
  /// Does the instruction's work to a thread that is at it, or returns false
  /// and changes nothing.
  bool (*Emulate)(std::string_view Code, RegisterSet &, pid_t Tid);
  /// Nothing if To is too far from what the instruction refers to.
  std::optional<Relocated> (*Relocate)(std::string_view Code, Word From,
                                       Word To);
  void (*Jump)(RegisterSet &, Word Pc);
  /// At a function's entry.
  Word (*ReturnAddress)(const RegisterSet &, pid_t Tid);
  void (*PrepareCall)(RegisterSet &, long Number, const CallArguments &);
  /// Whether a thread that is stopped in a system call is mapping code.
  bool (*MapsCode)(const RegisterSet &);
  bool (*HasShadowStack)(pid_t Tid);

  Word pcOf(const RegisterSet &Set) const { return Set.get<uint64_t>(Pc); }
  Word spOf(const RegisterSet &Set) const { return Set.get<uint64_t>(Sp); }
};

extern const Isa X86_64Isa, AArch64Isa;

/// Null for one that is not supported.
inline const Isa *isaOf(const Abi *Its) {
  if (sizeof(Word) < 8)
    return nullptr;
  return Its == &X86_64 ? &X86_64Isa : Its == &AArch64 ? &AArch64Isa : nullptr;
}

} // namespace fpchain::record

#endif
