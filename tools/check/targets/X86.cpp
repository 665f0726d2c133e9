// x86-64 and i386.
#include "check/targets/MCLifter.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/BinaryFormat/ELF.h"

using namespace llvm;

namespace fpchain::check {
namespace {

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
  int8_t Memory = -1;      ///< The first operand of the memory reference.
  bool OnAX = false;       ///< The accumulator is an implied operand.
};

Action actionOf(StringRef Name, StringRef Mnemonic, StringRef Form) {
  // APX's three-operand and flagless forms have other operand lists.
  if (Form.contains("_N") && !Form.contains("_NOREX") && !Form.contains("_NT"))
    return Action::Generic;
  if (Name.starts_with("PUSH2") || Name.starts_with("POP2"))
    return Name[1] == 'U' ? Action::PushPair : Action::PopPair;
  // Segment, control and debug registers, and absolute addresses.
  if (Mnemonic == "MOV" && Form.find_first_of("scdo") != StringRef::npos)
    return Action::Generic;
  return StringSwitch<Action>(Mnemonic)
      .Cases({"NOOP", "NOOPW", "NOOPL", "NOOPQ"}, Action::Padding)
      .Cases({"TRAP", "UD", "HLT", "IRET", "LRET", "LRETI", "SYSRET", "SYSEXIT",
              "FARJMP", "UIRET"},
             Action::Trap)
      .Case("INT", Name == "INT3" ? Action::Breakpoint : Action::SystemCall)
      .Cases({"SYSCALL", "SYSENTER"}, Action::SystemCall)
      .Cases({"JMP", "JMP_"}, Action::Jump)
      .Case("JCC_", Action::ConditionalJump)
      .Cases({"JCXZ", "JECXZ", "JRCXZ", "LOOP", "LOOPE", "LOOPNE", "XBEGIN_"},
             Action::OpaqueJump)
      .Cases({"CALL", "CALLpcrel"}, Action::Call)
      .Cases({"RET", "RETI"}, Action::Return)
      .Cases({"PUSH", "PUSHP", "PUSHF"}, Action::Push)
      .Cases({"POP", "POPP", "POPF"}, Action::Pop)
      .Case("PUSHA", Action::PushAll)
      .Case("POPA", Action::PopAll)
      .Case("ENTER", Action::Enter)
      .Case("LEAVE", Action::Leave)
      .Case("MOV", Action::Move)
      .Case("MOVSX", Action::SignExtend)
      .Case("MOVZX", Action::ZeroExtend)
      .Case("CDQE", Action::ExtendAX)
      .Case("LEA", Action::LoadAddress)
      .Case("XCHG", Action::Exchange)
      .Case("ADD", Action::Add)
      .Case("SUB", Action::Subtract)
      .Case("AND", Action::And)
      .Case("OR", Action::Or)
      .Case("XOR", Action::Xor)
      .Case("SHL", Form == "ri" ? Action::ShiftLeft : Action::Generic)
      .Case("CMP", Action::Compare)
      .Default(Action::Generic);
}

Opcode describe(StringRef Name, const MCInstrDesc &Desc) {
  StringRef Mnemonic = Name.take_until(isDigit);
  StringRef Form = Name.drop_front(Mnemonic.size());
  unsigned Bits = 0;
  Form.consumeInteger(10, Bits);
  if (Name == "LEA64_32r")
    Bits = 32;

  Opcode Op;
  Op.What = actionOf(Name, Mnemonic, Form);
  Op.Bytes = Bits <= 64 && isPowerOf2_32(Bits) ? Bits / 8 : 0;
  Op.SourceBytes = Form.contains("32") ? 4 : Form.contains("16") ? 2 : 1;
  Op.OnAX = Form.starts_with("i") || Form == "ar";
  if (Op.What == Action::LoadAddress)
    Op.Memory = 1;
  for (unsigned I = 0; Op.Memory < 0 && I < Desc.getNumOperands(); ++I)
    if (Desc.operands()[I].OperandType == MCOI::OPERAND_MEMORY) {
      // String instructions have shorter references, to rsi and rdi.
      if (I + MemoryOperands <= Desc.getNumOperands())
        Op.Memory = I;
      break;
    }
  if (Op.What == Action::Generic && Desc.mayStore()) {
    bool WholeVector = Name.contains("MOVAP") || Name.contains("MOVUP") ||
                       Name.contains("MOVDQ") || Name.contains("MOVNTDQ");
    if (WholeVector)
      Op.Bytes = Name.contains("Zmr")                            ? 64
                 : Name.contains("Ymr") || Name.contains("Z256") ? 32
                                                                 : 16;
    // A masked store may write less than its vector.
    if (!Op.Bytes || Name.ends_with("k"))
      Op.Bytes = 1;
  }
  return Op;
}

std::vector<std::string> registerNames() {
  std::vector<std::string> Names = {"RAX", "RCX", "RDX", "RBX",
                                    "RSP", "RBP", "RSI", "RDI"};
  while (Names.size() < 32)
    Names.push_back("R" + utostr(Names.size()));
  return Names;
}

struct X86 final : Target {
  explicit X86(bool Is64Bit);
  std::unique_ptr<Lifter> createLifter(const Image &) const override;
  const InstructionSet &instructionSet() const override { return Set; }
  void relocate(const Relocation &, Image &) const override;

  InstructionSet Set;
  std::vector<Opcode> Opcodes = Set.describeOpcodes(describe);
  unsigned RIP = Set.findRegister("RIP");
};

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

X86::X86(bool Is64Bit)
    : Set(Is64Bit ? "x86_64-linux-gnu" : "i686-linux-gnu", "", registerNames(),
          "EFLAGS") {
  Name = Is64Bit ? "x86-64" : "i386";
  Multiarch = Is64Bit ? "x86_64-linux-gnu" : "i386-linux-gnu";
  CrossPrefix = Is64Bit ? "x86_64-linux-gnu" : "i686-linux-gnu";
  Layouts = {Is64Bit ? FPCHAIN_LAYOUT_X86_64 : FPCHAIN_LAYOUT_I386};
  WordBytes = Is64Bit ? 8 : 4;
  RedZoneBytes = Is64Bit ? 128 : 0;
  StackPointer = SP;
  FrameRegister = BP;
  DwarfStackPointer = Is64Bit ? 7 : 4;
  ResultRegisters = 0b101;                           // ax, dx
  CallerSavedRegisters = Is64Bit ? 0xffff0fc7 : 0x7; // not bx, sp, bp, r12-r15
  RelativeRelocation = Is64Bit ? uint32_t(ELF::R_X86_64_RELATIVE)
                               : uint32_t(ELF::R_386_RELATIVE);
}

std::unique_ptr<Lifter> X86::createLifter(const Image &Binary) const {
  return std::make_unique<X86Lifter>(*this, Binary);
}

void X86::relocate(const Relocation &R, Image &) const {
  if (WordBytes == 4) {
    switch (R.Type) {
    case ELF::R_386_32:
      return R.write(4, R.Symbol);
    case ELF::R_386_PC32:
    case ELF::R_386_PLT32:
      return R.write(4, R.Symbol - R.Place);
    case ELF::R_386_GOTOFF:
      return R.write(4, R.Symbol - R.GlobalOffsetTable);
    case ELF::R_386_GOTPC:
      return R.write(4, R.GlobalOffsetTable - R.Place);
    default:
      return;
    }
  }
  switch (R.Type) {
  case ELF::R_X86_64_64:
    return R.write(8, R.Symbol);
  case ELF::R_X86_64_32:
  case ELF::R_X86_64_32S:
    return R.write(4, R.Symbol);
  case ELF::R_X86_64_PC32:
  case ELF::R_X86_64_PLT32:
    return R.write(4, R.Symbol - R.Place);
  case ELF::R_X86_64_PC64:
    return R.write(8, R.Symbol - R.Place);
  case ELF::R_X86_64_GOTOFF64:
    return R.write(8, R.Symbol - R.GlobalOffsetTable);
  case ELF::R_X86_64_GOTPC64:
    return R.write(8, R.GlobalOffsetTable - R.Place);
  case ELF::R_X86_64_GOTPC32:
  case ELF::R_X86_64_GOTPCREL:
  case ELF::R_X86_64_GOTPCRELX:
  case ELF::R_X86_64_REX_GOTPCRELX:
  case ELF::R_X86_64_GOTTPOFF:
  case ELF::R_X86_64_TLSGD:
  case ELF::R_X86_64_TLSLD:
  case ELF::R_X86_64_GOTPC32_TLSDESC:
    return R.write(4, R.GlobalOffsetTable - R.Place);
  default:
    return;
  }
}

} // namespace

const Target &x86Target(bool Is64Bit) {
  if (Is64Bit) {
    static const X86 Wide(true);
    return Wide;
  }
  static const X86 Narrow(false);
  return Narrow;
}

} // namespace fpchain::check
