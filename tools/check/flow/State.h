// The abstract machine state: what the registers and the stack hold at one
// instruction, in terms of what they held when the function was entered.
#ifndef FPCHAIN_TOOLS_CHECK_FLOW_STATE_H
#define FPCHAIN_TOOLS_CHECK_FLOW_STATE_H

#include "check/flow/Instruction.h"

#include "llvm/ADT/SmallVector.h"
#include <array>

namespace fpchain::check {

/// The index of an instruction among those that one analysis has decoded.
using NodeId = uint32_t;
constexpr NodeId NoNode = ~NodeId(0);

/// Stack addresses are offsets from a base. The first base is sp at entry. A
/// new one begins wherever sp moves by an amount that is not known, and the
/// distance between two bases is not known either.
using StackBase = uint32_t;
constexpr StackBase EntryBase = 0;

/// Where a base came from, kept in its low bits.
enum class Origin : uint8_t {
  OwnStack,      ///< From sp, by arithmetic.
  FrameRegister, ///< From it, while it is not at the function's record.
  Elsewhere      ///< From memory or an argument: perhaps another stack.
};

inline StackBase baseAfter(NodeId N, Origin From) {
  return (N + 1) << 3 | unsigned(From);
}
inline StackBase baseBefore(NodeId N, Origin From) {
  return baseAfter(N, From) | 4;
}

struct Value {
  enum Kind : uint8_t {
    Unknown,
    CallerFrame,   ///< The frame register at entry, plus Offset.
    ReturnAddress, ///< This function's.
    SpentLink,     ///< The link register after the call at node Base.
    Stack,         ///< Base + Offset.
    SomeStack,     ///< An address of the origin that Base has.
    Reloaded,      ///< What was at Base + Offset, where nothing was stored.
    Number,        ///< Offset.
    Address,       ///< Offset, which lies in the image.
    // The steps of a jump through a table. I < Count, unless Count is 0.
    Index,   ///< I << Shift.
    Element, ///< Offset + (I << Shift).
    Entry    ///< Offset + (entry I of table number Base << Shift).
  };

  Kind Is = Unknown;
  uint8_t Shift = 0;
  uint16_t Count = 0;
  uint32_t Base = 0;
  int64_t Offset = 0;

  static Value of(Kind Is, int64_t Offset = 0, uint32_t Base = 0) {
    return {Is, 0, 0, Base, Offset};
  }
  bool isStack() const { return Is == Stack || Is == SomeStack; }
  bool isConstant() const { return Is == Number || Is == Address; }
  bool isCallerFrame() const { return Is == CallerFrame && !Offset; }
  bool isPartOfRecord() const {
    return Is == CallerFrame || Is == ReturnAddress;
  }
  Origin origin() const { return Origin(Base & 3); }
  Value plus(int64_t Bytes) const {
    return {Is, Shift, Count, Base, int64_t(uint64_t(Offset) + Bytes)};
  }

  bool operator==(const Value &Other) const {
    return Is == Other.Is && Offset == Other.Offset && Base == Other.Base &&
           Shift == Other.Shift && Count == Other.Count;
  }
  bool operator!=(const Value &Other) const { return !(*this == Other); }
};

/// A word of the stack whose contents are known.
struct Slot {
  Value Where, Holds;
};

struct State {
  std::array<Value, NumRegs> Regs;
  llvm::SmallVector<Slot, 6> Slots;
  /// The instruction since which the frame register is off the chain.
  NodeId LostAt = NoNode;
  /// Known to hold, within a run of conditional instructions.
  Condition Assumed = Condition::Always;
  /// The flags compare this register with Limit.
  Reg Compared = NoReg;
  uint16_t Limit = 0;
  /// No known path leads here: this is what one would be expected to bring.
  bool IsSupposed = false;
  /// The path has cleared the frame register to start a thread's chain.
  bool IsOutermost = false;

  bool isLost() const { return LostAt != NoNode; }

  /// Null if the word at the stack address Where is not known.
  const Value *load(Value Where) const;
  void store(Value Where, unsigned Bytes, Value What, unsigned WordBytes);
  void forgetBelow(Value Where);
  /// Points SP at the start of Base, which may have had another place before.
  void rebase(Reg SP, StackBase Base);
  /// Narrows the state to the executions in which C holds.
  void assume(Condition C);
  /// Keeps what also holds in Other, at node At. Returns whether it changed.
  bool join(const State &Other, Reg SP, NodeId At);
};

} // namespace fpchain::check

#endif
