// 32-bit ARM and Thumb. The pc is an ordinary register here: an instruction
// that reads it gets an address, and one that writes it is a jump.
#ifndef FPCHAIN_TOOLS_CHECK_TARGETS_ARM_ARM_H
#define FPCHAIN_TOOLS_CHECK_TARGETS_ARM_ARM_H

#include "check/targets/MCLifter.h"

namespace fpchain::check::arm {

constexpr Reg SP = 13, LR = 14, PC = 15;

enum class Action : uint8_t {
  Generic,
  Hint,
  IfThen,
  Trap,
  SystemCall,
  Jump,
  OpaqueJump,
  JumpVia,
  Return,
  TableJump,
  Call,
  CallOtherSet,
  CallVia,
  Load,
  Store,
  LoadMany,
  StoreMany,
  Move,
  MoveNot,
  MoveTop,
  ShiftLeft,
  Add,
  Subtract,
  Negate,
  And,
  AndNot,
  ClearField,
  ExtendByte,
  ExtendHalf,
  Address,
  Compare
};

/// How the operands after the registers that an instruction moves give a value
/// or an offset. ModeN are the ARM manual's addressing modes, as LLVM packs
/// them.
enum class Form : uint8_t {
  Plain,   ///< A register or an immediate, with a left shift in a memory access
  Scaled,  ///< An immediate, in units of the access or in words
  Rotated, ///< A byte and an even rotation
  Shifted, ///< A register, and the kind and amount of its shift
  Literal, ///< An offset from the pc
  Mode2,
  Mode3,
  Mode5
};

struct Opcode {
  Action What = Action::Generic;
  Form Operands = Form::Plain;
  uint8_t Bytes = 4, Count = 1;
  bool Signed = false, WritesBack = false;
  bool Before = false, Down = false; ///< When and which way the address moves.
  int8_t Predicate = -1;             ///< The operand with the condition.
};

struct ARM final : Target {
  explicit ARM(const targets::Architecture &);
  std::unique_ptr<Lifter> createLifter(const Image &) const override;
  const InstructionSet &instructionSet() const override { return Set; }
  void relocate(const Relocation &, Image &) const override;
  uint64_t guessPc(uint64_t Address,
                   llvm::ArrayRef<uint8_t> Bytes) const override;

  // The two share their opcode and register numbers.
  InstructionSet Set;
  InstructionSet ThumbSet;
  // ARMv8 dropped swp and most coprocessor instructions.
  InstructionSet OldSet;
  InstructionSet OldThumbSet;
  std::vector<Opcode> Opcodes;
  unsigned ProgramCounter = Set.findRegister("PC");
};

} // namespace fpchain::check::arm

#endif
