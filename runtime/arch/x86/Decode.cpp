// The instructions of x86-64 and i386.
#include "arch/x86/Decode.h"
#include "unwind/Scanner.h"

namespace fpchain::unwind::x86 {

bool isPadding(Bytes Gap) {
  for (Word At = Gap.Begin; At < Gap.End; ++At)
    if (auto Byte = Gap.at<uint8_t>(At); Byte == 0xe8 || Byte == 0xff)
      return false;
  return true;
}

namespace {

constexpr unsigned NoRegister = ~0U;

// What follows each one-byte opcode: . nothing, b a byte, w two, z four (or two
// after 0x66), v as z or eight, o an address, m a ModRM operand, B and Z that
// and then b or z. p is a prefix, e an escape, and x ends the path.
constexpr char Shapes[] = "mmmmbzxxmmmmbzxe"
                          "mmmmbzxxmmmmbzxx"
                          "mmmmbzpxmmmmbzpx"
                          "mmmmbzpxmmmmbzpx"
                          "................"
                          "................"
                          "xxemppppzZbBxxxx"
                          "bbbbbbbbbbbbbbbb"
                          "BZxBmmmmmmmmmmmm"
                          "..........x....."
                          "oooo....bz......"
                          "bbbbbbbbvvvvvvvv"
                          "BBw.eeBZx.xxxbxx"
                          "mmmmxxx.mmmmmmmm"
                          "bbbbxxxxzzxbxxxx"
                          "pxppx.mm......mm";

struct Instruction {
  bool Is64;
  /// Opcodes after 0x0f are 0x100 and up; other maps follow.
  unsigned Opcode = 0;
  /// Whether the operands are as wide as a pointer.
  bool Wide = !Is64;
  unsigned Rex = 0;
  /// The middle field of ModRM, as an opcode extension and as a column.
  unsigned Extension = 0, Register = NoRegister;
  /// The other operand: a register, or memory at Base plus Displacement.
  unsigned Direct = NoRegister, Base = NoRegister;
  int32_t Displacement = 0, Immediate = 0;

  unsigned column(unsigned Encoded) const {
    return Is64 && Encoded < 8 ? "\0\2\1\3\7\6\4\5"[Encoded] : Encoded;
  }
};

void readModRm(Cursor &C, Instruction &I) {
  uint8_t Byte = C.byte();
  unsigned Mode = bits(Byte, 7, 6), Rm = bits(Byte, 2, 0);
  I.Extension = bits(Byte, 5, 3);
  I.Register = I.column(I.Extension | bit(I.Rex, 2) << 3);
  if (Mode == 3) {
    I.Direct = I.column(Rm | bit(I.Rex, 0) << 3);
    return;
  }
  bool Indexed = false;
  if (Rm == 4) {
    uint8_t Sib = C.byte();
    Indexed = bits(Sib, 5, 3) != 4 || bit(I.Rex, 1);
    Rm = bits(Sib, 2, 0);
  }
  bool NoBase = Mode == 0 && Rm == 5;
  if (Mode == 1)
    I.Displacement = signExtend(C.byte(), 8);
  else if (Mode == 2 || NoBase)
    I.Displacement = C.read<int32_t>();
  if (!NoBase && !Indexed)
    I.Base = I.column(Rm | bit(I.Rex, 0) << 3);
}

char readEscapedOpcode(Cursor &C, Instruction &I) {
  unsigned Map = 1, Op = C.byte();
  if (I.Opcode != 0x0f) { // VEX or EVEX
    if (I.Opcode != 0xc5) {
      Map = bits(Op, 2, 0);
      C.skip(I.Opcode == 0x62 ? 2 : 1);
    }
    Op = C.byte();
  } else if (Op == 0x38 || Op == 0x3a) {
    Map = Op == 0x38 ? 2 : 3;
    Op = C.byte();
  }
  I.Opcode = Map << 8 | Op;
  if (Map != 1)
    return Map == 3 ? 'B' : Map ? 'm' : 'x';
  if (Op == 0x0b || Op == 0xb9 || Op == 0xff || Op == 0x34)
    return 'x';
  if (Op == 0x05 || Op == 0x31 || Op == 0x77 || Op == 0xa2 || Op >> 3 == 0x19)
    return '.';
  if (Op >> 4 == 8)
    return 'z';
  bool HasByte = Op >> 2 == 0x1c || Op == 0xa4 || Op == 0xac || Op == 0xba ||
                 Op == 0xc2 || (Op >= 0xc4 && Op <= 0xc6);
  return HasByte ? 'B' : 'm';
}

bool read(Cursor &C, Instruction &I) {
  bool Short = false;
  for (I.Opcode = C.byte(); Shapes[I.Opcode] == 'p'; I.Opcode = C.byte())
    Short |= I.Opcode == 0x66;
  if (I.Is64 && I.Opcode >> 4 == 4) {
    I.Rex = I.Opcode;
    I.Wide = bit(I.Rex, 3);
    I.Opcode = C.byte();
  }
  char Shape = Shapes[I.Opcode];
  if (Shape == 'e')
    Shape = readEscapedOpcode(C, I);
  if (Shape == 'm' || Shape == 'B' || Shape == 'Z')
    readModRm(C, I);
  if ((I.Opcode | 1) == 0xf7 && I.Extension < 2) // test
    Shape = I.Opcode == 0xf6 ? 'b' : 'z';

  if (Shape == 'b' || Shape == 'B')
    I.Immediate = signExtend(C.byte(), 8);
  else if (Shape == 'o' || (Shape == 'v' && bit(I.Rex, 3)))
    C.skip(I.Is64 ? 8 : 4);
  else if (Shape == 'z' || Shape == 'Z' || Shape == 'v' || Shape == 'w')
    I.Immediate = (Short && !bit(I.Rex, 3)) || Shape == 'w' ? C.read<int16_t>()
                                                            : C.read<int32_t>();
  return C.ok() && Shape != 'x' && Shape != 'p';
}

/// Handles a jump through the GOT, as in a PLT stub or a tail call.
void jumpThroughMemory(Scanner &S, Word At) {
  Cursor C(S.Code, At);
  auto Jump = C.read<uint16_t>();
  if (Jump == 0xfff2) // after the bnd prefix
    Jump = C.byte() << 8 | 0xff;
  constexpr uint16_t Absolute = 0x25ff, FromEbx = 0xa3ff, ToPush = 0x1000;
  if (Jump != Absolute && (S.M.WordBytes == 8 || Jump != FromEbx))
    return S.abandon();
  // The first stub pushes a GOT entry, after the relocation's index.
  if (At % 16 == 6 && Cursor(S.Code, At - 6).read<uint16_t>() == Jump + ToPush)
    S.Frame.add(S.M.Sp, 2 * S.M.WordBytes);
  S.tailCall();
}

void callDirectly(Scanner &S, Word Target) {
  if (Target == S.Pc) // i386 finds its own address so
    return S.push(SymbolicFrame::Unknown);
  // Or so, with no frame around it: mov (%esp), %reg; ret
  if (S.M.WordBytes == 8 ||
      (Cursor(S.Code, Target).read<uint32_t>() & ~0x3800) != 0xc324048b)
    S.call(Target);
}

void simulateData(Scanner &S, const Instruction &I) {
  unsigned Op = I.Opcode;
  bool IsDirect = I.Direct != NoRegister;
  Location Address = I.Base != NoRegister ? S.Frame.plus(I.Base, I.Displacement)
                                          : SymbolicFrame::Unknown;
  if (Op == 0x89 && IsDirect) {
    S.move(I.Direct, I.Register);
  } else if ((Op == 0x8b || Op == 0x63) && IsDirect) {
    S.move(I.Register, I.Direct);
  } else if (Op == 0x8b) {
    S.Frame[I.Register] = S.Frame.load(Address);
  } else if (Op == 0x8d) {
    S.Frame[I.Register] = Address;
  } else if ((Op == 0x81 || Op == 0x83) && IsDirect && I.Extension != 7) {
    uint32_t Amount = I.Immediate;
    if (I.Wide && (I.Extension == 0 || I.Extension == 5))
      S.Frame.add(I.Direct, I.Extension ? -Amount : Amount);
    else
      S.clobber(I.Direct);
  } else if ((Op < 0x38 && Op % 8 == 1 && I.Direct == S.M.Sp) ||
             (Op < 0x38 && Op % 8 == 3 && I.Register == S.M.Sp) ||
             (Op == 0x87 && (I.Direct == S.M.Sp || I.Register == S.M.Sp))) {
    S.clobber(S.M.Sp);
  }
}

} // namespace

/// Prefixes do not change a call's length, nor does the mode.
bool followsCall(Bytes Code, Word Pc) {
  constexpr Word MaxCallBytes = 7;
  for (Word Length = 2; Length <= MaxCallBytes; ++Length) {
    Cursor C(Code, Pc - Length);
    Instruction I{false};
    if (read(C, I) && C.position() == Pc &&
        (I.Opcode == 0xe8 || (I.Opcode == 0xff && I.Extension == 2)))
      return true;
  }
  return false;
}

void decode(Scanner &S) {
  Word At = S.Pc;
  Cursor C(S.Code, At);
  Instruction I{S.M.WordBytes == 8};
  if (!read(C, I))
    return S.abandon();
  S.Pc = C.position();
  unsigned Op = I.Opcode;
  unsigned InOpcode = I.column(Op % 8 | bit(I.Rex, 0) << 3);

  if (Op >> 4 == 0x7 || Op >> 4 == 0x18 || Op >> 2 == 0x38) {
    S.Pc += S.choose() ? I.Immediate : 0;
  } else if (Op == 0xe9 || Op == 0xeb) {
    S.Pc += I.Immediate;
  } else if (Op == 0xe8) {
    callDirectly(S, S.Pc + I.Immediate);
  } else if (Op == 0xc3 || Op == 0xc2) {
    S.returnTo(S.pop());
  } else if (Op == 0xff && I.Extension == 2) {
    S.call(0);
  } else if (Op == 0xff && I.Extension >= 3 && I.Extension <= 5) {
    jumpThroughMemory(S, At);
  } else if (Op >> 3 == 0x50 >> 3) {
    S.push(S.Frame[InOpcode]);
  } else if (Op >> 3 == 0x58 >> 3) {
    S.Frame[InOpcode] = S.pop();
  } else if (Op == 0x68 || Op == 0x6a || Op == 0x9c ||
             (Op == 0xff && I.Extension == 6)) {
    S.push(SymbolicFrame::Unknown);
  } else if (Op == 0x8f || Op == 0x9d) {
    S.pop();
  } else if (Op == 0xc9) { // leave
    S.move(S.M.Sp, S.M.Fp);
    S.Frame[S.M.Fp] = S.pop();
  } else {
    simulateData(S, I);
  }
}

} // namespace fpchain::unwind::x86
