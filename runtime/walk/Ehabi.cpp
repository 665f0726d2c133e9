// Reads .ARM.exidx and .ARM.extab (Exception Handling ABI for the Arm
// Architecture, sections 6, 7 and 10.3). It builds on any host, for the fuzzer.
#include "walk/Ehabi.h"
#include "walk/SymbolicFrame.h"

namespace fpchain::walk {
namespace {

constexpr unsigned Sp = 13, Lr = 14, Pc = 15;
constexpr uint32_t CannotUnwind = 1;
constexpr uint8_t Finish = 0xb0;
constexpr Word EntryBytes = 8;

Word followPrel31(Word Field) {
  return Field + signExtend(load<uint32_t>(Field), 31);
}

/// Opcodes are packed into words, most significant byte first.
class Opcodes {
public:
  explicit Opcodes(Cursor Words) : C(Words), Current(C.read<uint32_t>()) {
    if (!bit(Current, 31)) { // a personality routine, then GCC's format
      Current = C.read<uint32_t>();
      Left = 3 + 4 * bits(Current, 31, 24);
    } else if (bits(Current, 30, 24) == 0) {
      Left = 3;
    } else if (bits(Current, 30, 24) <= 2) {
      Left = 2 + 4 * bits(Current, 23, 16);
    } else {
      C.fail();
    }
  }

  bool ok() const { return C.ok(); }
  bool done() const { return !Left || !C.ok(); }

  uint8_t next() {
    if (!Left) {
      C.fail();
      return 0;
    }
    if (Left % 4 == 0)
      Current = C.read<uint32_t>();
    return Current >> (--Left % 4 * 8);
  }

private:
  Cursor C;
  uint32_t Current;
  unsigned Left = 0;
};

void pop(SymbolicFrame &F, uint32_t Mask) {
  Location Popped = SymbolicFrame::Unknown;
  for (unsigned I = 0; I <= Pc; ++I) {
    if (!bit(Mask, I))
      continue;
    (I == Sp ? Popped : F[I]) = F.load(F[Sp]);
    F.add(Sp, 4);
  }
  if (bit(Mask, Sp))
    F[Sp] = Popped;
}

/// The bytes that an opcode for coprocessor registers pops, or 0.
unsigned coprocessorBytes(uint8_t Op, Opcodes &Ops) {
  if (Op == 0xb3)
    return bits(Ops.next(), 3, 0) * 8 + 12;
  if (Op == 0xc6 || Op == 0xc8 || Op == 0xc9)
    return bits(Ops.next(), 3, 0) * 8 + 8;
  if (Op == 0xc7)
    return __builtin_popcount(Ops.next()) * 4;
  if ((Op & 0xf8) == 0xb8)
    return bits(Op, 2, 0) * 8 + 12;
  if ((Op & 0xe8) == 0xc0)
    return bits(Op, 2, 0) * 8 + 8;
  return 0;
}

Lookup execute(Opcodes Ops, FrameRules &Rules) {
  SymbolicFrame F(Rules);
  F[Pc] = SymbolicFrame::Unknown;
  while (!Ops.done()) {
    uint8_t Op = Ops.next();
    if (Op == Finish)
      break;
    if (Op < 0x80) {
      uint32_t Bytes = bits(Op, 5, 0) * 4 + 4;
      F.add(Sp, bit(Op, 6) ? -Bytes : Bytes);
    } else if (Op < 0x90) {
      uint32_t Mask = bits(Op, 3, 0) << 12 | Ops.next() << 4;
      if (!Mask)
        return Lookup::Absent; // "refuse to unwind"
      pop(F, Mask);
    } else if (Op < 0xa0) {
      F[Sp] = F[bits(Op, 3, 0)];
    } else if (Op < 0xb0) {
      pop(F, ((2U << bits(Op, 2, 0)) - 1) << 4 | bit(Op, 3) << Lr);
    } else if (Op == 0xb1) {
      pop(F, bits(Ops.next(), 3, 0));
    } else if (Op == 0xb2) {
      uint32_t Words = 0;
      for (unsigned Shift = 0, Byte = 0x80; Byte & 0x80; Shift += 7) {
        if (Shift > 28)
          return Lookup::Damaged;
        Byte = Ops.next();
        Words |= (Byte & 0x7f) << Shift;
      }
      F.add(Sp, 0x204 + Words * 4);
    } else if (unsigned Bytes = coprocessorBytes(Op, Ops)) {
      F.add(Sp, Bytes);
    } else {
      return Lookup::Damaged;
    }
  }
  if (!Ops.ok())
    return Lookup::Damaged;
  bool PoppedPc = F[Pc].How != Location::Undefined;
  return F.finish(Sp, F[PoppedPc ? Pc : Lr]) ? Lookup::Found : Lookup::Absent;
}

} // namespace

Lookup findEhabiRules(const Object &O, Word Address, FrameRules &Rules) {
  Span Index = O.contents(PT_ARM_EXIDX);
  Word Low = 0;
  for (Word High = Index.size() / EntryBytes; Low < High;) {
    Word Middle = Low + (High - Low) / 2;
    if ((followPrel31(Index.Begin + Middle * EntryBytes) & ~Word(1)) <= Address)
      Low = Middle + 1;
    else
      High = Middle;
  }
  if (!Low)
    return Lookup::Absent;
  Word Field = Index.Begin + Low * EntryBytes - 4;
  auto Data = load<uint32_t>(Field);
  if (Data == CannotUnwind)
    return Lookup::Absent;
  if (bit(Data, 31))
    return execute(Opcodes(Cursor({Field, Field + 4}, Field)), Rules);
  Word Table = followPrel31(Field);
  return execute(Opcodes(Cursor(O.segmentAt(Table), Table)), Rules);
}

} // namespace fpchain::walk
