// What the analysis knows of a machine instruction: a few operations on
// integer registers and memory, then a transfer of control. Each target lifts
// its instructions to this form, and nothing else depends on the target.
#ifndef FPCHAIN_TOOLS_CHECK_FLOW_INSTRUCTION_H
#define FPCHAIN_TOOLS_CHECK_FLOW_INSTRUCTION_H

#include <cstdint>

namespace fpchain::check {

/// An integer register, by its number in the instruction encoding.
using Reg = uint8_t;
/// Scratch registers, which live for one instruction.
constexpr Reg Temp0 = 32, Temp1 = 33, Temp2 = 34;
constexpr unsigned NumRegs = 35;
/// Reads as a value that is not known; a write to it is dropped.
constexpr Reg Untracked = 0xfe;
/// Reads as zero.
constexpr Reg NoReg = 0xff;

struct Operation {
  enum Kind : uint8_t {
    Add,      ///< Dst = A + (B << Shift) + Imm
    Index,    ///< As Add, where B selects an element of an array
    Subtract, ///< Dst = A - (B << Shift)
    Address,  ///< Dst = Imm, which is an address in the image
    Mask,     ///< Dst = A with some bits cleared, at least those not in Imm
    Insert,   ///< Bits Shift to Shift + 15 of Dst = Imm
    Extend,   ///< Dst = the low Bytes of A
    Load,     ///< Dst = the Bytes at A + Imm
    Store,    ///< The Bytes at A + Imm = B
    Forget,   ///< Dst = something that is not modelled
    Compare   ///< The flags compare A with Imm
  };
  Kind What = Forget;
  Reg Dst = Untracked, A = NoReg, B = NoReg;
  uint8_t Shift = 0;
  bool Signed = false;
  uint16_t Bytes = 0;
  int64_t Imm = 0;
};

/// ARM's numbering, in which the lowest bit negates a condition.
enum class Condition : uint8_t {
  UnsignedLess = 3,
  UnsignedAtMost = 9,
  Always = 14,
  Other = 16
};

inline Condition negated(Condition C) {
  return C == Condition::Other ? C : Condition(uint8_t(C) ^ 1);
}

enum class Flow : uint8_t { Next, Jump, Call, Return, Trap, Invalid };

struct Instruction {
  uint64_t Pc = 0; ///< The address, with the low bit set in Thumb code.
  /// The pc that a direct jump or call goes to, or a helper that the operations
  /// stand for.
  uint64_t Target = 0;
  uint32_t FirstOperation = 0;
  uint8_t NumOperations = 0;
  uint8_t Size = 0;
  Flow Control = Flow::Next;
  Reg Via = NoReg; ///< Holds the target, after the operations, if indirect.
  Condition When = Condition::Always; ///< Guards the whole instruction.
  bool Exchanges = false; ///< The value in Via selects ARM or Thumb.
  bool SetsFlags = false;
  bool IsPadding = false;
  bool IsBreakpoint = false; ///< Padding that is not meant to run.
  bool IsSystemCall = false;

  uint64_t nextPc() const { return Pc + Size; }
};

} // namespace fpchain::check

#endif
