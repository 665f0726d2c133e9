// The length and the parts of an x86-64 instruction. LLVM has a disassembler,
// but the static recorder must do without it.
#ifndef FPCHAIN_TOOLS_RECORD_PROBE_ARCH_X86DECODER_H
#define FPCHAIN_TOOLS_RECORD_PROBE_ARCH_X86DECODER_H

#include <cstdint>
#include <optional>
#include <string_view>

namespace fpchain::record {

struct X86Instruction {
  unsigned Bytes = 0;
  /// 0 for the one-byte opcodes, 1 for those after 0F, 2 for 0F 38, and so on.
  unsigned Map = 0;
  uint8_t Opcode = 0, Rex = 0;
  bool HasOperandSizePrefix = false, HasAddressSizePrefix = false;
  /// Offsets, which are 0 if it has no such part.
  unsigned ModRmAt = 0, RipDisplacementAt = 0;
  uint8_t ModRm = 0, Sib = 0;
  /// Sign-extended. For a branch, it is the distance from the end.
  int64_t Immediate = 0;

  /// The part of the opcode that lies in the ModRM byte.
  unsigned extension() const { return ModRm >> 3 & 7; }
};

/// Nothing if the bytes do not begin with an instruction that it knows.
std::optional<X86Instruction> decodeX86(std::string_view Code);

} // namespace fpchain::record

#endif
