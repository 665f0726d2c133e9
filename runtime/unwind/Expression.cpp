// The DWARF expressions that call-frame information may hold (DWARF 5, 2.5 and
// 6.4.2). PLT stubs, realigned frames and hand-written assembly use them.
#include "unwind/Registers.h"

namespace fpchain::unwind {
namespace {

enum Opcode : uint8_t {
  Addr = 0x03,
  Deref = 0x06,
  Const1u = 0x08,
  Const1s,
  Const2u,
  Const2s,
  Const4u,
  Const4s,
  Const8u,
  Const8s,
  Constu,
  Consts,
  Dup,
  Drop,
  Over,
  Pick,
  Swap,
  Rot,
  Abs = 0x19,
  And,
  Div,
  Minus,
  Mod,
  Mul,
  Neg,
  Not,
  Or,
  Plus,
  PlusUconst,
  Shl,
  Shr,
  Shra,
  Xor,
  Bra,
  Eq,
  Ge,
  Gt,
  Le,
  Lt,
  Ne,
  Skip,
  Lit0 = 0x30,
  Reg0 = 0x50,
  Breg0 = 0x70,
  Regx = 0x90,
  Bregx = 0x92,
  DerefSize = 0x94,
  Nop = 0x96
};

class Evaluator {
public:
  Evaluator(const RegisterFile &File, Cursor Block, const Registers &R,
            Memory &Stack)
      : File(File), Code(Block), Bounds(Block.rest()), R(R), Stack(Stack) {}

  void push(Word Value) {
    if (Depth == MaxDepth)
      return Code.fail();
    Values[Depth++] = File.wrap(Value);
  }

  Outcome run(Word &Result) {
    for (unsigned Steps = 0; !Code.done(); ++Steps) {
      if (Steps == MaxSteps)
        return Outcome::Corrupt;
      step(Code.byte());
    }
    Result = pop();
    return Code.ok() ? Outcome::Done : Failure;
  }

private:
  static constexpr unsigned MaxDepth = 16, MaxSteps = 512;

  Word peek(unsigned Index) {
    if (Index < Depth)
      return Values[Depth - 1 - Index];
    Code.fail();
    return 0;
  }

  Word pop() {
    Word Value = peek(0);
    Depth -= Depth != 0;
    return Value;
  }

  Word column(Word Dwarf) {
    if (unsigned Column = File.columnOf(Dwarf); R.has(Column))
      return R.Values[Column];
    Failure = Outcome::MissingRegister;
    Code.fail();
    return 0;
  }

  Word dereference(Word Address, unsigned Size) {
    Word Value = 0;
    if (Size > unsigned(File.WordBytes) || !Stack.cover(Address, Size))
      Code.fail();
    while (Code.ok() && Size--)
      Value = Value << 8 | Stack.window().at<uint8_t>(Address + Size);
    return Value;
  }

  void jumpIf(bool Taken) {
    auto Distance = Code.read<int16_t>();
    if (Taken && Code.ok())
      Code = Cursor(Bounds, Code.position() + Distance);
  }

  /// Long division, because ARMv7 may have no instruction for it.
  Word divide(Word Dividend, Word Divisor, Word &Remainder) {
    if (!Divisor)
      Code.fail();
    Word Quotient = 0;
    for (int Shift = 8 * sizeof(Word) - 1; Shift >= 0; --Shift) {
      if (Dividend >> Shift >= Divisor) {
        Dividend -= Divisor << Shift;
        Quotient |= Word(1) << Shift;
      }
    }
    Remainder = Dividend;
    return Quotient;
  }

  intptr_t asSigned(Word A) const {
    return File.WordBytes == 4 ? static_cast<int32_t>(A) : intptr_t(A);
  }
  Word magnitude(Word A) const { return asSigned(A) < 0 ? File.wrap(-A) : A; }
  Word combine(uint8_t Op, Word A, Word B);
  void step(uint8_t Op);

  const RegisterFile &File;
  Cursor Code;
  Bytes Bounds;
  const Registers &R;
  Memory &Stack;
  Word Values[MaxDepth];
  unsigned Depth = 0;
  Outcome Failure = Outcome::Corrupt;
};

Word Evaluator::combine(uint8_t Op, Word A, Word B) {
  const Word Width = 8 * File.WordBytes;
  intptr_t SignedA = asSigned(A), SignedB = asSigned(B);
  // clang-format off
  switch (Op) {
  case And:   return A & B;
  case Or:    return A | B;
  case Xor:   return A ^ B;
  case Plus:  return A + B;
  case Minus: return A - B;
  case Mul:   return A * B;
  case Shl:   return B < Width ? A << B : 0;
  case Shr:   return B < Width ? A >> B : 0;
  case Shra:  return SignedA >> (B < Width ? B : Width - 1);
  case Eq:    return A == B;
  case Ne:    return A != B;
  case Ge:    return SignedA >= SignedB;
  case Gt:    return SignedA > SignedB;
  case Le:    return SignedA <= SignedB;
  case Lt:    return SignedA < SignedB;
  case Mod:   divide(A, B, A); return A;
  case Div:   A = divide(magnitude(A), magnitude(B), B);
              return (SignedA < 0) != (SignedB < 0) ? -A : A;
  default:    Code.fail(); return 0;
  }
  // clang-format on
}

void Evaluator::step(uint8_t Op) {
  if (Op >= Lit0 && Op < Reg0)
    return push(Op - Lit0);
  if (Op >= Reg0 && Op < Breg0)
    return push(column(Op - Reg0));
  if ((Op >= Breg0 && Op < Regx) || Op == Bregx) {
    Word Base = column(Op == Bregx ? Code.uleb() : Op - Breg0);
    return push(Base + Code.sleb());
  }
  // clang-format off
  switch (Op) {
  case Nop:        return;
  case Addr:       return push(Code.word(File.WordBytes));
  case Const1u:    return push(Code.byte());
  case Const1s:    return push(signExtend(Code.byte(), 8));
  case Const2u:    return push(Code.read<uint16_t>());
  case Const2s:    return push(Code.read<int16_t>());
  case Const4u:    return push(Code.read<uint32_t>());
  case Const4s:    return push(Code.read<int32_t>());
  case Const8u:
  case Const8s:    return push(Code.read<uint64_t>());
  case Constu:     return push(Code.uleb());
  case Consts:     return push(Code.sleb());
  case Regx:       return push(column(Code.uleb()));
  case Dup:        return push(peek(0));
  case Over:       return push(peek(1));
  case Pick:       return push(peek(Code.byte()));
  case Drop:       pop(); return;
  case Deref:      return push(dereference(pop(), File.WordBytes));
  case DerefSize:  return push(dereference(pop(), Code.byte()));
  case Abs:        return push(magnitude(pop()));
  case Neg:        return push(-pop());
  case Not:        return push(~pop());
  case PlusUconst: return push(pop() + Code.uleb());
  case Skip:       return jumpIf(true);
  case Bra:        return jumpIf(pop());
  default:         break;
  }
  // clang-format on
  Word Top = pop(), Second = pop();
  if (Op == Swap) {
    push(Top);
    push(Second);
  } else if (Op == Rot) {
    Word Third = pop();
    push(Top);
    push(Third);
    push(Second);
  } else {
    push(combine(Op, Second, Top));
  }
}

} // namespace

Outcome evaluate(const RegisterFile &File, Cursor Block, const Word *Cfa,
                 const Registers &R, Memory &Stack, Word &Result) {
  Evaluator E(File, Block, R, Stack);
  if (Cfa)
    E.push(*Cfa);
  return E.run(Result);
}

} // namespace fpchain::unwind
