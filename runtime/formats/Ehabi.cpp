// Reads .ARM.exidx and .ARM.extab (Exception Handling ABI for the Arm
// Architecture, sections 6, 7 and 10.3).
#include "formats/Ehabi.h"
#include "formats/SymbolicFrame.h"

#include <elf.h>

namespace fpchain::formats {
namespace {

constexpr unsigned Sp = 13, Lr = 14, Pc = 15;
constexpr uint32_t CannotUnwind = 1;
constexpr uint8_t Finish = 0xb0;
constexpr Word EntryBytes = 8;

Word followPrel31(Word Field, uint32_t Contents) {
  return static_cast<uint32_t>(Field + signExtend(Contents, 31));
}

/// Opcodes are packed into words, most significant byte first.
class Opcodes {
public:
  explicit Opcodes(Cursor Words) : C(Words), Current(C.read<uint32_t>()) {
    if (!bit(Current, 31)) { // a personality routine, then GCC's format
      Personality = followPrel31(Words.position(), Current);
      Current = C.read<uint32_t>();
      Left = 3 + 4 * bits(Current, 31, 24);
      Lsda = C.position() + Left - 3;
    } else if (bits(Current, 30, 24) == 0) {
      Left = 3;
    } else if (bits(Current, 30, 24) <= 2) {
      Left = 2 + 4 * bits(Current, 23, 16);
    } else {
      C.fail();
    }
  }

  Word Personality = 0, Lsda = 0;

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

void popVectors(SymbolicFrame &F, unsigned First, unsigned Count) {
  constexpr unsigned D8 = Pc + 1;
  for (unsigned Half = 2 * First; Half < 2 * (First + Count); ++Half) {
    if (Half - 2 * 8 < 2 * RegisterFile::Vectors)
      F[D8 + Half - 2 * 8] = F.load(F[Sp]);
    F.add(Sp, 4);
  }
}

/// Returns whether the opcode is one that pops a coprocessor's registers.
bool popCoprocessor(SymbolicFrame &F, uint8_t Op, Opcodes &Ops) {
  if (Op == 0xb3 || Op == 0xc9) {
    uint8_t Range = Ops.next();
    popVectors(F, Range >> 4, bits(Range, 3, 0) + 1);
  } else if ((Op & 0xf8) == 0xb8 || (Op & 0xf8) == 0xd0) {
    popVectors(F, 8, bits(Op, 2, 0) + 1);
  } else if (Op == 0xc6 || Op == 0xc8) {
    F.add(Sp, bits(Ops.next(), 3, 0) * 8 + 8);
  } else if (Op == 0xc7) {
    F.add(Sp, __builtin_popcount(Ops.next()) * 4);
  } else if ((Op & 0xf8) == 0xc0) {
    F.add(Sp, bits(Op, 2, 0) * 8 + 8);
  } else {
    return false;
  }
  if (Op < 0xc0) // fstmfdx leaves a word more
    F.add(Sp, 4);
  return true;
}

Lookup execute(Opcodes Ops, FrameRules &Rules) {
  SymbolicFrame F(Rules);
  F[Pc] = SymbolicFrame::Unknown;
  while (!Ops.done()) {
    uint8_t Op = Ops.next();
    if (Op == Finish)
      break;
    if (Op < 0x80) {
      uint32_t Size = bits(Op, 5, 0) * 4 + 4;
      F.add(Sp, bit(Op, 6) ? -Size : Size);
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
    } else if (!popCoprocessor(F, Op, Ops)) {
      return Lookup::Damaged;
    }
  }
  if (!Ops.ok())
    return Lookup::Damaged;
  Rules.Personality = Ops.Personality;
  Rules.Lsda = Ops.Lsda;
  bool PoppedPc = F[Pc].How != Location::Undefined;
  return F.finish(F[PoppedPc ? Pc : Lr]) ? Lookup::Found : Lookup::Absent;
}

} // namespace

Ehabi::Ehabi(const Elf &Image)
    : Image(Image), Index(Image.contents(PT_ARM_EXIDX)) {}

Word Ehabi::size() const { return Index.size() / EntryBytes; }

Word Ehabi::startOf(Word Number) const {
  Word Field = Index.Begin + Number * EntryBytes;
  return followPrel31(Field, Index.at<uint32_t>(Field)) & ~Word(1);
}

Span Ehabi::codeOf(Word Number) const {
  Word Start = startOf(Number);
  return {Start,
          Number + 1 < size() ? startOf(Number + 1) : Image.codeAt(Start).End};
}

Lookup Ehabi::read(Word Number, FrameRules &Rules) const {
  Word Field = Index.Begin + Number * EntryBytes + 4;
  auto Data = Index.at<uint32_t>(Field);
  if (Data == CannotUnwind)
    return Lookup::Absent;
  Word Table = followPrel31(Field, Data);
  Lookup Result =
      execute(Opcodes(bit(Data, 31) ? Cursor(Index.slice(Field, 4))
                                    : Cursor(Image.segmentAt(Table), Table)),
              Rules);
  Rules.Function = codeOf(Number);
  return Result;
}

Lookup Ehabi::find(Word Address, FrameRules &Rules) const {
  Word Count =
      partitionPoint(size(), [&](Word I) { return startOf(I) <= Address; });
  return Count ? read(Count - 1, Rules) : Lookup::Absent;
}

} // namespace fpchain::formats
