#include "record/probe/arch/X86Decoder.h"

namespace fpchain::record {

// What follows each opcode, sixteen to a row:
//   .  nothing           m  ModRM
//   b  1 byte            B  ModRM and 1 byte
//   z  2 or 4 bytes      Z  ModRM and 2 or 4 bytes
//   w  2 bytes           e  3 bytes
//   v  2, 4 or 8 bytes   a  an address
//   t  as B for TEST, and otherwise as m; T likewise with Z
//   p  it is a prefix    ?  invalid or unknown
constexpr std::string_view OneByteForms = "mmmmbz??mmmmbz??"
                                          "mmmmbz??mmmmbz??"
                                          "mmmmbzp?mmmmbzp?"
                                          "mmmmbzp?mmmmbzp?"
                                          "pppppppppppppppp"
                                          "................"
                                          "???mppppzZbB...."
                                          "bbbbbbbbbbbbbbbb"
                                          "BZ?Bmmmmmmmmmmmm"
                                          "..........?....."
                                          "aaaa....bz......"
                                          "bbbbbbbbvvvvvvvv"
                                          "BBw.??BZe.w..b?."
                                          "mmmm???.mmmmmmmm"
                                          "bbbbbbbbzz?b...."
                                          "p.pp..tT......mm";
constexpr std::string_view TwoByteForms = "mmmm?.....?.?m??"
                                          "mmmmmmmmmmmmmmmm"
                                          "????????mmmmmmmm"
                                          "......?.????????"
                                          "mmmmmmmmmmmmmmmm"
                                          "mmmmmmmmmmmmmmmm"
                                          "mmmmmmmmmmmmmmmm"
                                          "BBBBmmm.????mmmm"
                                          "zzzzzzzzzzzzzzzz"
                                          "mmmmmmmmmmmmmmmm"
                                          "...mBm??...mBmmm"
                                          "mmmmmmmmmmBmmmmm"
                                          "mmBmBBBm........"
                                          "mmmmmmmmmmmmmmmm"
                                          "mmmmmmmmmmmmmmmm"
                                          "mmmmmmmmmmmmmmmm";
static_assert(OneByteForms.size() == 256 && TwoByteForms.size() == 256);

static char formOf(const X86Instruction &I, bool IsVector) {
  switch (I.Map) {
  case 0:
    return IsVector ? '?' : OneByteForms[I.Opcode];
  case 1: {
    char Form = TwoByteForms[I.Opcode];
    constexpr uint8_t VZeroUpper = 0x77;
    return !IsVector || Form == 'B' || I.Opcode == VZeroUpper ? Form : 'm';
  }
  case 3:
    return 'B';
  case 2:
  case 5:
  case 6:
    return 'm';
  default:
    return '?';
  }
}

static unsigned immediateBytes(const X86Instruction &I, char Form) {
  bool IsWide = I.Rex & 8;
  unsigned Operand = I.HasOperandSizePrefix && !IsWide ? 2 : 4;
  switch (Form) {
  case 'b':
  case 'B':
    return 1;
  case 'w':
    return 2;
  case 'e':
    return 3;
  case 'z':
  case 'Z':
    return Operand;
  case 'v':
    return IsWide ? 8 : Operand;
  case 'a':
    return I.HasAddressSizePrefix ? 4 : 8;
  case 't':
    return I.extension() < 2;
  case 'T':
    return I.extension() < 2 ? Operand : 0;
  default:
    return 0;
  }
}

std::optional<X86Instruction> decodeX86(std::string_view Code) {
  constexpr unsigned MaxBytes = 15;
  X86Instruction I;
  auto Next = [&]() -> uint8_t {
    return I.Bytes++ < Code.size() ? Code[I.Bytes - 1] : 0;
  };
  while (OneByteForms[I.Opcode = Next()] == 'p') {
    // REX counts only if it is the last prefix.
    I.Rex = (I.Opcode & 0xf0) == 0x40 ? I.Opcode : 0;
    I.HasOperandSizePrefix |= I.Opcode == 0x66;
    I.HasAddressSizePrefix |= I.Opcode == 0x67;
  }

  constexpr uint8_t Escape = 0x0f, Vex2 = 0xc5, Vex3 = 0xc4, Evex = 0x62;
  bool IsVector = I.Opcode == Vex2 || I.Opcode == Vex3 || I.Opcode == Evex;
  if (IsVector) {
    uint8_t First = Next();
    I.Map = I.Opcode == Vex2 ? 1 : First & (I.Opcode == Vex3 ? 31 : 7);
    I.Bytes += I.Opcode == Vex2 ? 0 : I.Opcode == Vex3 ? 1 : 2;
    I.Opcode = Next();
  } else if (I.Opcode == Escape) {
    I.Opcode = Next();
    I.Map = I.Opcode == 0x38 ? 2 : I.Opcode == 0x3a ? 3 : 1;
    if (I.Map > 1)
      I.Opcode = Next();
  }

  char Form = formOf(I, IsVector);
  if (std::string_view("mBZtT").find(Form) != std::string_view::npos) {
    I.ModRmAt = I.Bytes;
    I.ModRm = Next();
    unsigned Mode = I.ModRm >> 6, Base = I.ModRm & 7;
    if (Mode == 0 && Base == 5)
      I.RipDisplacementAt = I.Bytes;
    if (Mode != 3 && Base == 4)
      Base = (I.Sib = Next()) & 7;
    I.Bytes += Mode == 1 ? 1 : Mode == 2 || (Mode == 0 && Base == 5) ? 4 : 0;
  }
  if (unsigned Bits = 8 * immediateBytes(I, Form)) {
    uint64_t Value = 0;
    for (unsigned Shift = 0; Shift < Bits; Shift += 8)
      Value |= uint64_t(Next()) << Shift;
    I.Immediate = int64_t(Value << (64 - Bits)) >> (64 - Bits);
  }
  bool IsXop = I.Map == 0 && I.Opcode == 0x8f && I.extension();
  if (Form == '?' || IsXop || I.Bytes > Code.size() || I.Bytes > MaxBytes)
    return std::nullopt;
  return I;
}

} // namespace fpchain::record
