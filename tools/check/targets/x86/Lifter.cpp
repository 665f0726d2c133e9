// Lifts x86 instructions to operations.
#include "check/targets/x86/X86.h"

using namespace llvm;

namespace fpchain::check::x86 {
namespace {

class X86Lifter final : public MCLifter {
public:
  X86Lifter(const X86 &Arch, const Image &Binary)
      : MCLifter(Arch.Set, Binary), Arch(Arch), Code(Arch.Set),
        Word(Arch.WordBytes) {}

  std::string print(uint64_t Pc) override {
    unsigned Size = decode(Pc);
    return Size ? Code.print(MI, Pc + Size) : "";
  }

private:
  struct Place {
    Reg Base;
    int64_t Offset;
  };

  unsigned decode(uint64_t Pc) override {
    return Code.decode(MI, codeAt(Pc), Pc);
  }
  void liftDecoded() override;
  void liftBranch(Flow Control);
  bool liftMove();
  bool liftArithmetic();
  void liftGeneric();

  Place memory();
  Reg operand(unsigned I, unsigned Bytes);
  unsigned last() const { return MI.getNumOperands() - 1; }
  void push(Reg Value) {
    store(Value, SP, -int64_t(Word), Word);
    add(SP, SP, -int64_t(Word));
  }
  void pop(Reg Dst) {
    load(Temp1, SP, 0, Word);
    add(SP, SP, Word);
    move(Dst, Temp1);
  }
  void narrow(Reg Dst) {
    if (Op.Bytes < Word)
      extend(Dst, Dst, Op.Bytes);
  }

  const X86 &Arch;
  Decoder Code;
  unsigned Word;
  Opcode Op;
};

X86Lifter::Place X86Lifter::memory() {
  unsigned I = Op.Memory;
  Place At = {reg(I), imm(I + 3)};
  if (reg(I + 4) != NoReg) // Relative to a segment.
    return {Untracked, 0};
  if (MI.getOperand(I).getReg() == Arch.RIP) {
    address(Temp0, Result.nextPc() + At.Offset);
    return {Temp0, 0};
  }
  if (reg(I + 2) == NoReg)
    return At;
  combine(Operation::Index, Temp0, At.Base, reg(I + 2), Log2_64(imm(I + 1)),
          At.Offset);
  return {Temp0, 0};
}

/// The register that holds the register, immediate or memory operand at I.
Reg X86Lifter::operand(unsigned I, unsigned Bytes) {
  if (int(I) == Op.Memory) {
    Place At = memory();
    load(Temp1, At.Base, At.Offset, Bytes, Op.What == Action::SignExtend);
  } else if (isReg(I) || I >= MI.getNumOperands()) {
    return reg(I);
  } else {
    add(Temp1, NoReg, imm(I));
  }
  return Temp1;
}

void X86Lifter::liftBranch(Flow Control) {
  if (isReg(0))
    return transferVia(Control, operand(0, Word));
  uint64_t To = Arch.wrap(Result.nextPc() + imm(0));
  if (Control == Flow::Call) {
    // i386 has two ways to read the pc, and neither is a call to a function:
    // `call 1f; 1: pop`, and a thunk that is `mov (%esp), REG; ret`.
    if (To == Result.nextPc() && !Binary.isFunctionSymbol(To)) {
      address(Temp1, To);
      return push(Temp1);
    }
    ArrayRef<uint8_t> Thunk = Word == 4 ? codeAt(To) : ArrayRef<uint8_t>();
    if (Thunk.size() >= 4 && Thunk[0] == 0x8b && (Thunk[1] & 0xc7) == 0x04 &&
        Thunk[2] == 0x24 && Thunk[3] == 0xc3) {
      Result.Target = To;
      return address(Thunk[1] >> 3, Result.nextPc());
    }
  }
  transfer(Control, To);
}

bool X86Lifter::liftMove() {
  if (Op.Memory == 0) {
    Reg Value = operand(MemoryOperands, Op.Bytes);
    Place At = memory();
    store(Value, At.Base, At.Offset, Op.Bytes);
    return true;
  }
  if (Op.Bytes < 4)
    return false;
  Reg Value = operand(1, Op.Bytes);
  if (Op.Bytes < Word)
    extend(reg(0), Value, Op.Bytes);
  else
    move(reg(0), Value);
  return true;
}

bool X86Lifter::liftArithmetic() {
  // `lock or $0, (%rsp)` is a fence, and often names the record.
  if (Op.Memory == 0)
    return Op.What != Action::And && !isReg(last()) && imm(last()) == 0;
  if (Op.Bytes < 4)
    return false;
  Reg Dst = Op.OnAX ? AX : reg(0);
  unsigned Source = Op.OnAX ? 0 : 2;
  bool Immediate = !isReg(Source);
  int64_t Imm = SignExtend64<32>(imm(Source));
  if (Op.What == Action::Add && Immediate)
    add(Dst, Dst, Imm);
  else if (Op.What == Action::Add)
    combine(Operation::Add, Dst, Dst, operand(Source, Op.Bytes));
  else if (Op.What == Action::Subtract && Immediate)
    add(Dst, Dst, -Imm);
  else if (Op.What == Action::Subtract)
    combine(Operation::Subtract, Dst, Dst, operand(Source, Op.Bytes));
  else if (Op.What == Action::And && Immediate)
    mask(Dst, Dst, Imm);
  else if (Op.What == Action::ShiftLeft)
    combine(Operation::Add, Dst, NoReg, Dst, Imm & 63);
  else if (Op.What == Action::Xor && Op.Memory < 0 && reg(Source) == Dst)
    move(Dst, NoReg);
  else
    return false;
  narrow(Dst);
  return true;
}

void X86Lifter::liftGeneric() {
  if (Op.Memory >= 0 && description().mayStore()) {
    Place At = memory();
    store(Untracked, At.Base, At.Offset, std::max<unsigned>(Op.Bytes, 1));
  }
  forgetResults();
  if (description().isBranch())
    transferVia(Flow::Jump, Untracked);
}

void X86Lifter::liftDecoded() {
  Op = Arch.Opcodes[MI.getOpcode()];
  switch (Op.What) {
  case Action::Generic:
    break;
  case Action::Padding:
  case Action::Breakpoint:
    Result.IsPadding = true;
    Result.IsBreakpoint = Op.What == Action::Breakpoint;
    return;
  case Action::Trap:
    Result.Control = Flow::Trap;
    return;
  case Action::SystemCall:
    Result.IsSystemCall = true;
    return forget(AX);
  case Action::ConditionalJump: {
    const Condition Less = Condition::UnsignedLess;
    const Condition AtMost = Condition::UnsignedAtMost;
    int64_t Code = imm(1); // b, ae, be and a are 2, 3, 6 and 7.
    Result.When = Code / 2 == 1   ? Less
                  : Code / 2 == 3 ? AtMost
                                  : Condition::Other;
    if (Code % 2)
      Result.When = negated(Result.When);
    return liftBranch(Flow::Jump);
  }
  case Action::OpaqueJump:
    Result.When = Condition::Other;
    return liftBranch(Flow::Jump);
  case Action::Jump:
    return liftBranch(Flow::Jump);
  case Action::Call:
    // i386 enters the kernel through a pointer in the thread's block.
    Result.IsSystemCall = Op.Memory == 0 && Word == 4 && reg(4) != NoReg;
    return liftBranch(Flow::Call);
  case Action::Return:
    load(Temp1, SP, 0, Word);
    add(SP, SP, Word + uint16_t(imm(0)));
    return transferVia(Flow::Return, Temp1);
  case Action::Push:
    if (Op.Bytes != Word)
      break;
    return push(operand(0, Word));
  case Action::Pop:
    if (Op.Bytes != Word)
      break;
    pop(Op.Memory == 0 ? Untracked : reg(0));
    if (Op.Memory == 0) {
      Place At = memory();
      store(Temp1, At.Base, At.Offset, Word);
    }
    return;
  case Action::PushPair:
    push(reg(0));
    return push(reg(1));
  case Action::PopPair:
    pop(reg(0));
    return pop(reg(1));
  case Action::PushAll:
    for (Reg R = 0; R < 8; ++R)
      push(R == SP ? Untracked : R);
    return;
  case Action::PopAll:
    for (Reg R = 8; R--;)
      pop(R == SP ? Untracked : R);
    return;
  case Action::Enter:
    push(BP);
    move(BP, SP);
    return imm(1) ? forget(SP) : add(SP, SP, -int64_t(uint16_t(imm(0))));
  case Action::Leave:
    move(SP, BP);
    return pop(BP);
  case Action::Move:
    if (liftMove())
      return;
    break;
  case Action::SignExtend:
  case Action::ZeroExtend:
    if (Op.Bytes < 4)
      break;
    return extend(reg(0), operand(1, Op.SourceBytes), Op.SourceBytes,
                  Op.What == Action::SignExtend);
  case Action::ExtendAX:
    return extend(AX, AX, 4, /*Signed=*/true);
  case Action::LoadAddress: {
    if (Op.Bytes < 4)
      break;
    // GNU as pads i386 code with `lea 0(%esi), %esi`.
    if (Op.Bytes == Word && reg(0) == reg(1) && !imm(4) &&
        reg(3) >= Untracked) {
      Result.IsPadding = true;
      return;
    }
    Place At = memory();
    add(reg(0), At.Base, At.Offset);
    return narrow(reg(0));
  }
  case Action::Exchange: {
    if (Op.Bytes != Word)
      break;
    if (Op.Memory >= 0) {
      Place At = memory();
      load(Temp1, At.Base, At.Offset, Word);
      store(reg(0), At.Base, At.Offset, Word);
    } else {
      Reg Other = Op.OnAX ? AX : reg(1);
      move(Temp1, Other);
      move(Other, reg(0));
    }
    return move(reg(0), Temp1);
  }
  case Action::Compare:
    if (Op.Memory < 0 && !isReg(last()))
      compare(Op.OnAX ? AX : reg(0),
              imm(last()) & maskTrailingOnes<uint64_t>(8 * Op.Bytes));
    return;
  case Action::Add:
  case Action::Subtract:
  case Action::And:
  case Action::Or:
  case Action::Xor:
  case Action::ShiftLeft:
    if (liftArithmetic())
      return;
    break;
  }
  liftGeneric();
}

} // namespace

std::unique_ptr<Lifter> X86::createLifter(const Image &Binary) const {
  return std::make_unique<X86Lifter>(*this, Binary);
}

} // namespace fpchain::check::x86
