// x86-64 and i386.
#ifndef FPCHAIN_TOOLS_CHECK_TARGETS_X86_X86_H
#define FPCHAIN_TOOLS_CHECK_TARGETS_X86_X86_H

#include "check/targets/MCLifter.h"

namespace fpchain::check::x86 {

constexpr Reg AX = 0, SP = 4, BP = 5;
constexpr unsigned MemoryOperands = 5; // base, scale, index, offset, segment

enum class Action : uint8_t {
  Generic,
  Padding,
  Breakpoint,
  Trap,
  SystemCall,
  Jump,
  ConditionalJump,
  OpaqueJump,
  Call,
  Return,
  Push,
  Pop,
  PushPair,
  PopPair,
  PushAll,
  PopAll,
  Enter,
  Leave,
  Move,
  SignExtend,
  ZeroExtend,
  ExtendAX,
  LoadAddress,
  Exchange,
  Add,
  Subtract,
  And,
  Or,
  Xor,
  ShiftLeft,
  Compare
};

/// LLVM's names are a mnemonic, a size in bits and a form: "ADD" "64" "rm".
struct Opcode {
  Action What = Action::Generic;
  uint8_t Bytes = 0;       ///< The operand size, or 0 if the name has none.
  uint8_t SourceBytes = 0; ///< Of an extension.
  int16_t Memory = -1;     ///< The first operand of the memory reference.
  bool OnAX = false;       ///< The accumulator is an implied operand.
};

struct X86 final : Target {
  explicit X86(const targets::Architecture &);
  std::unique_ptr<Lifter> createLifter(const Image &) const override;
  const InstructionSet &instructionSet() const override { return Set; }
  void relocate(const Relocation &, Image &) const override;

  InstructionSet Set;
  std::vector<Opcode> Opcodes;
  unsigned RIP = Set.findRegister("RIP");
};

} // namespace fpchain::check::x86

#endif
