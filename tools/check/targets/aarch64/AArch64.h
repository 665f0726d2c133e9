// AArch64. Signing and authenticating a pointer count as leaving it alone, so
// a signed return address is still the return address.
#ifndef FPCHAIN_TOOLS_CHECK_TARGETS_AARCH64_AARCH64_H
#define FPCHAIN_TOOLS_CHECK_TARGETS_AARCH64_AARCH64_H

#include "check/targets/MCLifter.h"

namespace fpchain::check::aarch64 {

constexpr Reg LR = 30, SP = 31;

enum class Action : uint8_t {
  Generic,
  Hint,
  KeepsPointer,
  Trap,
  SystemCall,
  Jump,
  ConditionalJump,
  OpaqueJump,
  JumpVia,
  Call,
  CallVia,
  Return,
  Load,
  Store,
  Add,
  Subtract,
  And,
  Or,
  MoveZero,
  MoveNot,
  MoveKeep,
  SignedField,
  UnsignedField,
  Address,
  Page,
  AddVectors
};

enum class Form : uint8_t {
  Other,
  Immediate,
  Shifted,
  Extended, // of arithmetic
  Scaled,
  Unscaled,
  PreIndex,
  PostIndex,
  Indexed,
  Literal // of memory accesses
};

struct Opcode {
  Action What = Action::Generic;
  Form Operands = Form::Other;
  uint8_t Bytes = 8;
  bool Signed = false, Pair = false;
};

struct AArch64 final : Target {
  explicit AArch64(const targets::Architecture &);
  std::unique_ptr<Lifter> createLifter(const Image &) const override;
  const InstructionSet &instructionSet() const override { return Set; }
  void relocate(const Relocation &, Image &) const override;

  InstructionSet Set;
  std::vector<Opcode> Opcodes;
  unsigned StackRegister = Set.findRegister("SP");
};

} // namespace fpchain::check::aarch64

#endif
