// 32-bit ARM and Thumb. The pc is an ordinary register here: an instruction
// that reads it gets an address, and one that writes it is a jump.
#include "check/targets/MCLifter.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/Endian.h"

using namespace llvm;
using namespace llvm::support::endian;

namespace fpchain::check {
namespace {

constexpr Reg SP = 13, LR = 14, PC = 15;

enum class Action : uint8_t {
  Generic,
  Hint,
  IfThen,
  Trap,
  SystemCall,
  Jump,
  OpaqueJump,
  JumpVia,
  Return,
  TableJump,
  Call,
  CallOtherSet,
  CallVia,
  Load,
  Store,
  LoadMany,
  StoreMany,
  Move,
  MoveNot,
  MoveTop,
  ShiftLeft,
  Add,
  Subtract,
  Negate,
  And,
  AndNot,
  ClearField,
  ExtendByte,
  ExtendHalf,
  Address,
  Compare
};

/// How the operands after the registers that an instruction moves give a value
/// or an offset. ModeN are the ARM manual's addressing modes, as LLVM packs
/// them.
enum class Form : uint8_t {
  Plain,   ///< A register or an immediate, with a left shift in a memory access
  Scaled,  ///< An immediate, in units of the access or in words
  Rotated, ///< A byte and an even rotation
  Shifted, ///< A register, and the kind and amount of its shift
  Literal, ///< An offset from the pc
  Mode2,
  Mode3,
  Mode5
};

struct Opcode {
  Action What = Action::Generic;
  Form Operands = Form::Plain;
  uint8_t Bytes = 4, Count = 1;
  bool Signed = false, WritesBack = false;
  bool Before = false, Down = false; ///< When and which way the address moves.
  int8_t Predicate = -1;             ///< The operand with the condition.
};

bool describeMany(StringRef Name, Opcode &Op) {
  if (Name == "PUSH" || Name == "POP")
    Name = Name == "PUSH" ? "STMDB_UPD" : "LDMIA_UPD";
  Op.WritesBack = Name.consume_back("_UPD");
  bool Vector = Name.consume_front("V");
  Op.What = Name.starts_with("LDM") ? Action::LoadMany : Action::StoreMany;
  if (!Name.consume_front("LDM") && !Name.consume_front("STM"))
    return false;
  if (Vector && !Name.consume_front("S") && Name.consume_front("D"))
    Op.Bytes = 8;
  Op.Down = Name.starts_with("D");
  Op.Before = Name.ends_with("B");
  return Name.size() == 2;
}

bool describeAccess(StringRef Name, bool Thumb1, bool Thumb2, Opcode &Op) {
  bool Vector = Name.consume_front("V");
  Op.What = Name.starts_with("LDR") ? Action::Load : Action::Store;
  if (!Name.consume_front("LDR") && !Name.consume_front("STR"))
    return false;
  StringRef Type = Name.take_while(isUpper);
  StringRef Rest = Name.drop_front(Type.size());
  Op.WritesBack = Rest.starts_with("_P");
  Op.Before = !Rest.starts_with("_POST");
  if (Vector) {
    Op.Operands = Form::Mode5;
    Op.Bytes = Type == "D" ? 8 : 4;
    return Rest.empty() && (Type == "D" || Type == "S");
  }
  Op.Signed = Type.consume_front("S");
  Op.Bytes = Type == "B" ? 1 : Type == "H" ? 2 : 4;
  Op.Count = Type == "D" ? 2 : 1;
  if (Rest == "pci")
    Op.Operands = Form::Literal;
  else if (Thumb1 || Thumb2)
    Op.Operands = Thumb1 ? Form::Scaled : Form::Plain;
  else if (Op.Signed || Op.Bytes == 2 || Op.Count == 2)
    Op.Operands = Form::Mode3;
  else if (Rest != "i12" && Rest != "_PRE_IMM")
    Op.Operands = Form::Mode2;
  return Type.empty() || Type == "B" || Type == "H" || Type == "D";
}

Opcode describeOperation(StringRef Name) {
  Opcode Op;
  bool Thumb2 = Name.consume_front("t2"), Thumb1 = Name.consume_front("t");
  if (describeMany(Name, Op) ||
      describeAccess(Name, Thumb1, Thumb2, Op = Opcode()))
    return Op;
  Op = Opcode();
  Op.What =
      StringSwitch<Action>(Name)
          .Case("HINT", Action::Hint)
          .Case("IT", Action::IfThen)
          .Cases({"UDF", "TRAP", "BKPT", "HLT", "__brkdiv0"}, Action::Trap)
          .Case("SVC", Action::SystemCall)
          .Cases({"B", "Bcc"}, Action::Jump)
          .Cases({"CBZ", "CBNZ"}, Action::OpaqueJump)
          .Cases({"BX", "BX_pred", "MOVPCRX"}, Action::JumpVia)
          .Cases({"BX_RET", "MOVPCLR"}, Action::Return)
          .Cases({"TBB", "TBH"}, Action::TableJump)
          .Cases({"BL", "BL_pred"}, Action::Call)
          .Case("BLXi", Action::CallOtherSet)
          .Cases({"BLX", "BLX_pred", "BLXr"}, Action::CallVia)
          .Cases(
              {"MOVr", "MOVr_TC", "MOVSr", "MOVi", "MOVi8", "MOVi16", "MOVsi"},
              Action::Move)
          .Case("MVNi", Action::MoveNot)
          .Case("MOVTi16", Action::MoveTop)
          .Case("LSLri", Action::ShiftLeft)
          .Case("ADDrsr", Action::Generic)
          .Case("SUBrsr", Action::Generic)
          .Case("SUBS_PC_LR", Action::Trap)
          .StartsWith("ADD", Action::Add)
          .StartsWith("SUB", Action::Subtract)
          .Case("RSB", Action::Negate)
          .Case("ANDri", Action::And)
          .Case("BICri", Action::AndNot)
          .Case("BFC", Action::ClearField)
          .Case("UXTB", Action::ExtendByte)
          .Case("UXTH", Action::ExtendHalf)
          .Case("ADR", Action::Address)
          .Cases({"CMPri", "CMPi8"}, Action::Compare)
          .Default(Action::Generic);
  Op.Bytes = Name == "TBB" ? 1 : Name == "TBH" ? 2 : 4;
  if (Name.ends_with("si") || Name.ends_with("rs"))
    Op.Operands = Form::Shifted;
  else if (Thumb1 &&
           (Name.ends_with("spi") || Name == "ADDrSPi" || Name == "ADR"))
    Op.Operands = Form::Scaled;
  else if (!Thumb1 && !Thumb2 && Name.ends_with("i"))
    Op.Operands = Form::Rotated;
  return Op;
}

Opcode describe(StringRef Name, const MCInstrDesc &Desc) {
  Opcode Op = describeOperation(Name);
  Op.Predicate = Desc.findFirstPredOperandIdx();
  return Op;
}

std::vector<std::string> registerNames() {
  std::vector<std::string> Names;
  while (Names.size() < SP)
    Names.push_back("R" + utostr(Names.size()));
  Names.insert(Names.end(), {"SP", "LR", "PC"});
  return Names;
}

constexpr char Features[] =
    "+neon,+crypto,+crc,+fullfp16,+dotprod,+i8mm,+bf16,+hwdiv,+hwdiv-arm";

struct ARM final : Target {
  ARM();
  std::unique_ptr<Lifter> createLifter(const Image &) const override;
  const InstructionSet &instructionSet() const override { return Set; }
  void relocate(const Relocation &, Image &) const override;
  uint64_t guessPc(uint64_t Address, ArrayRef<uint8_t> Bytes) const override;

  // The two share their opcode and register numbers.
  InstructionSet Set{"armv8a-linux-gnueabihf", Features, registerNames(),
                     "CPSR"};
  InstructionSet ThumbSet{"thumbv8a-linux-gnueabihf", Features, registerNames(),
                          "CPSR"};
  // ARMv8 dropped swp and most coprocessor instructions.
  InstructionSet OldSet{"armv7a-linux-gnueabihf", "", registerNames(), "CPSR"};
  InstructionSet OldThumbSet{"thumbv7a-linux-gnueabihf", "", registerNames(),
                             "CPSR"};
  std::vector<Opcode> Opcodes = Set.describeOpcodes(describe);
  unsigned ProgramCounter = Set.findRegister("PC");
};

class ARMLifter final : public MCLifter {
public:
  ARMLifter(const ARM &Arch, const Image &Binary)
      : MCLifter(Arch.Set, Binary), Arch(Arch), Code(Arch.Set),
        ThumbCode(Arch.ThumbSet), OldCode(Arch.OldSet),
        OldThumbCode(Arch.OldThumbSet) {}

  std::string print(uint64_t Pc) override {
    if (!decode(Pc))
      return "";
    return (Pc & 1 ? ThumbCode : Code).print(MI, Arch.addressOf(Pc));
  }

private:
  unsigned decode(uint64_t Pc) override;
  void decodeIfThenBlock(uint64_t Pc);
  void liftDecoded() override;
  void liftOperation();
  void liftAccess();
  void liftMany();
  void liftArithmetic();
  void liftGeneric();

  bool inThumb() const { return Result.Pc & 1; }
  uint64_t pcValue() const {
    return Arch.addressOf(Result.Pc) + (inThumb() ? 4 : 8);
  }
  /// The operand at I as a source. Addressing aligns the pc to a word.
  Reg source(unsigned I, bool Aligned = false) {
    if (reg(I) != PC)
      return reg(I);
    address(Temp2, Aligned ? alignDown(pcValue(), 4) : pcValue());
    return Temp2;
  }
  Reg destination(unsigned I) {
    if (reg(I) == PC)
      transferVia(Flow::Jump, PC);
    return reg(I);
  }
  /// LLVM writes "minus zero" as the least integer.
  int32_t offset(unsigned I) const {
    return int32_t(imm(I)) == INT32_MIN ? 0 : int32_t(imm(I));
  }
  int32_t constant(unsigned I) const {
    if (Op.Operands == Form::Rotated)
      return rotr<uint32_t>(imm(I) & 0xff, imm(I) >> 7 & 0x1e);
    return Op.Operands == Form::Scaled ? 4 * imm(I) : imm(I);
  }
  void branch(Flow Control, bool ToThumb);

  const ARM &Arch;
  Decoder Code, ThumbCode, OldCode, OldThumbCode;
  Opcode Op;
  DenseMap<uint64_t, std::pair<MCInst, unsigned>> InIfThenBlock;
};

unsigned ARMLifter::decode(uint64_t Pc) {
  uint64_t Address = Arch.addressOf(Pc);
  if (Pc % 4 == 2)
    return 0;
  if (!(Pc & 1)) {
    unsigned Size = Code.decode(MI, codeAt(Address), Address);
    return Size ? Size : OldCode.decode(MI, codeAt(Address), Address);
  }
  if (auto Found = InIfThenBlock.find(Pc); Found != InIfThenBlock.end()) {
    auto [Decoded, Size] = std::move(Found->second);
    InIfThenBlock.erase(Found);
    MI = std::move(Decoded);
    return Size;
  }
  unsigned Size = ThumbCode.decode(MI, codeAt(Address), Address);
  if (Size && Arch.Opcodes[MI.getOpcode()].What == Action::IfThen)
    decodeIfThenBlock(Pc + Size);
  return Size ? Size : OldThumbCode.decode(MI, codeAt(Address), Address);
}

/// LLVM's decoder applies an IT instruction's conditions to whatever it is
/// given next, so the block is decoded at once, and kept until it is asked for.
void ARMLifter::decodeIfThenBlock(uint64_t Pc) {
  for (int Left = 4 - countr_zero(uint8_t(imm(1) | 16)); Left > 0; --Left) {
    MCInst Next;
    uint64_t Address = Arch.addressOf(Pc);
    unsigned Size = ThumbCode.decode(Next, codeAt(Address), Address);
    if (!Size || Arch.Opcodes[Next.getOpcode()].What == Action::IfThen) {
      const uint8_t Nop[] = {0x00, 0xbf};
      for (int Flush = 0; Flush < 8; ++Flush)
        ThumbCode.decode(Next, Nop, Address);
      return;
    }
    InIfThenBlock[Pc] = {std::move(Next), Size};
    Pc += Size;
  }
}

void ARMLifter::branch(Flow Control, bool ToThumb) {
  uint64_t Address = Arch.addressOf(Result.Pc);
  uint64_t Base = Binary.branchBase(Address);
  // The label follows the condition in Thumb's calls, and a register in cbz.
  unsigned Label = Op.Predicate == 0 ? 2 : isReg(0) ? 1 : 0;
  uint64_t To = (Base & ~uint64_t(1)) + (pcValue() - Address) + imm(Label);
  transfer(Control, ToThumb ? To | 1 : Base == Address ? alignDown(To, 4) : To);
}

void ARMLifter::liftAccess() {
  bool Loads = Op.What == Action::Load;
  unsigned First = Op.WritesBack && !Loads;
  unsigned Base = Op.Count + Op.WritesBack, Rest = Base + 1;
  Reg Index = isReg(Rest) ? reg(Rest) : NoReg;
  int64_t Offset = 0, Packed = imm(Rest + 1);
  unsigned Shift = 0;
  switch (Op.Operands) {
  case Form::Literal:
    Index = NoReg;
    break;
  case Form::Mode2: // An amount, a minus sign at bit 12, and a kind of shift.
    if (Index == NoReg)
      Offset = Packed & 0x1000 ? -(Packed & 0xfff) : Packed & 0xfff;
    else if (Packed & 0x1000 ||
             ((Shift = Packed & 31) && (Packed >> 13 & 7) != 2))
      Index = Untracked;
    break;
  case Form::Mode3: // An amount, and a minus sign at bit 8.
    if (Index == NoReg)
      Offset = Packed & 0x100 ? -(Packed & 0xff) : Packed & 0xff;
    else if (Packed & 0x100)
      Index = Untracked;
    break;
  case Form::Mode5:
    Offset = (imm(Rest) & 0xff) * (imm(Rest) & 0x100 ? -4 : 4);
    break;
  case Form::Scaled:
    Offset = imm(Rest) * Op.Bytes;
    break;
  default:
    Offset = offset(Rest);
    Shift = Index == NoReg ? 0 : Packed & 3;
  }

  if (Op.Operands == Form::Literal)
    address(Temp0, alignDown(pcValue(), 4) + offset(1));
  else if (!Op.Before)
    move(Temp0, reg(Base));
  else if (Index == NoReg)
    add(Temp0, source(Base, /*Aligned=*/true), Offset);
  else
    combine(Operation::Index, Temp0, source(Base), Index, Shift);
  if (Op.WritesBack)
    combine(Operation::Add, Temp1, reg(Base), Index, Shift, Offset);
  for (unsigned I = 0; I < Op.Count; ++I)
    if (Loads)
      load(destination(I), Temp0, 4 * I, Op.Bytes, Op.Signed);
    else
      store(source(First + I), Temp0, 4 * I, Op.Bytes);
  if (Op.WritesBack)
    move(reg(Base), Temp1);
}

void ARMLifter::liftMany() {
  // Thumb's push and pop leave sp implied.
  Reg Base = Op.Predicate == 0 ? SP : reg(0);
  unsigned First = Op.Predicate + 2, End = MI.getNumOperands();
  int64_t Total = int64_t(End - First) * Op.Bytes;
  int64_t Lowest = (Op.Down ? -Total : 0) + (Op.Before != Op.Down ? 4 : 0);
  bool LoadsBase = false;
  move(Temp0, Base);
  for (unsigned I = First; I < End; ++I) {
    int64_t Offset = Lowest + int64_t(I - First) * Op.Bytes;
    if (Op.What == Action::StoreMany) {
      store(source(I), Temp0, Offset, Op.Bytes);
    } else {
      load(destination(I), Temp0, Offset, Op.Bytes);
      LoadsBase |= reg(I) == Base;
    }
  }
  // Thumb's short ldm has no flag for it: it updates a base that it spares.
  if ((Op.WritesBack || Result.Size == 2) && !LoadsBase)
    add(Base, Temp0, Op.Down ? -Total : Total);
}

void ARMLifter::liftArithmetic() {
  // Short Thumb forms list the flags after the destination.
  unsigned A = isReg(1) && (reg(1) == NoReg || reg(1) == Untracked) ? 2 : 1;
  unsigned B = Op.What == Action::Move ? A : A + 1;
  Reg Dst = destination(0);
  unsigned Shift = 0;
  if (Op.Operands == Form::Shifted) {
    Shift = imm(B + 1) >> 3;
    if (Shift && (imm(B + 1) & 7) != 2) // Not to the left.
      return forget(Dst);
  }
  switch (Op.What) {
  case Action::Move:
    // Before there was a nop, assemblers padded with `mov r8, r8`.
    Result.IsPadding = reg(B) == Dst && !Shift && Dst != PC;
    if (!isReg(B))
      return add(Dst, NoReg, constant(B));
    return Shift ? combine(Operation::Add, Dst, NoReg, source(B), Shift)
                 : move(Dst, source(B));
  case Action::MoveNot:
    return add(Dst, NoReg, ~constant(A));
  case Action::MoveTop:
    return combine(Operation::Insert, Dst, Dst, NoReg, 16, imm(B));
  case Action::ShiftLeft:
    return combine(Operation::Add, Dst, NoReg, source(A), imm(B) & 31);
  case Action::Negate:
    return combine(Operation::Subtract, Dst, NoReg, source(A));
  case Action::And:
  case Action::ClearField:
    return mask(Dst, source(A), constant(B));
  case Action::AndNot:
    return mask(Dst, source(A), ~constant(B));
  case Action::ExtendByte:
  case Action::ExtendHalf:
    return extend(Dst, source(A), Op.What == Action::ExtendByte ? 1 : 2);
  default:
    break;
  }
  bool Adds = Op.What == Action::Add;
  if (!isReg(B))
    return add(Dst, source(A, /*Aligned=*/true),
               Adds ? int64_t(constant(B)) : -int64_t(constant(B)));
  Reg Left = source(A), Right = source(B);
  combine(!Adds       ? Operation::Subtract
          : Dst == PC ? Operation::Index
                      : Operation::Add,
          Dst, Left, Right, Shift);
}

void ARMLifter::liftGeneric() {
  // Exclusive and vector stores; what follows a vector's base is an alignment.
  ArrayRef<MCOperandInfo> Operands = description().operands();
  const auto *Base = find_if(Operands, [](const MCOperandInfo &Operand) {
    return Operand.OperandType == MCOI::OPERAND_MEMORY;
  });
  if (unsigned I = Base - Operands.begin();
      description().mayStore() && isReg(I)) {
    StringRef Name = Set.Opcodes->getName(MI.getOpcode());
    if (Name.contains("STREX") || Name.contains("STL") ||
        Name.starts_with("SWP") ||
        (Name.starts_with("VST") && isDigit(Name[3])))
      store(Untracked, reg(I), Name == "t2STREX" ? 4 * imm(I + 1) : 0, 1);
  }
  forgetResults();
  if (description().hasDefOfPhysReg(MI, Arch.ProgramCounter, *Set.Registers))
    transferVia(Flow::Jump, Untracked);
}

void ARMLifter::liftOperation() {
  switch (Op.What) {
  case Action::Generic:
    return liftGeneric();
  case Action::Hint:
    Result.IsPadding = !imm(0);
    return;
  case Action::IfThen:
    return;
  case Action::Trap:
    Result.Control = Flow::Trap;
    return;
  case Action::SystemCall:
    Result.IsSystemCall = true;
    return forget(0);
  case Action::OpaqueJump:
    Result.When = Condition::Other;
    return branch(Flow::Jump, inThumb());
  case Action::Jump:
    return branch(Flow::Jump, inThumb());
  case Action::JumpVia:
    Result.Exchanges = true;
    return transferVia(Flow::Jump, source(0));
  case Action::Return:
    return transferVia(Flow::Return, LR);
  case Action::TableJump:
    combine(Operation::Index, Temp0, source(0), reg(1), Op.Bytes - 1);
    load(Temp0, Temp0, 0, Op.Bytes);
    address(Temp1, pcValue());
    combine(Operation::Add, Temp0, Temp1, Temp0, 1);
    return transferVia(Flow::Jump, Temp0);
  case Action::Call:
    return branch(Flow::Call, inThumb());
  case Action::CallOtherSet:
    return branch(Flow::Call, !inThumb());
  case Action::CallVia:
    return transferVia(Flow::Call, reg(inThumb() ? 2 : 0));
  case Action::Load:
    Result.Exchanges = true;
    return liftAccess();
  case Action::Store:
    return liftAccess();
  case Action::LoadMany:
  case Action::StoreMany:
    Result.Exchanges = true;
    return liftMany();
  case Action::Address:
    return address(destination(0),
                   alignDown(pcValue(), 4) +
                       (Op.Operands == Form::Scaled ? constant(1) : offset(1)));
  case Action::Compare:
    return compare(reg(0), uint32_t(constant(1)));
  default:
    return liftArithmetic();
  }
}

void ARMLifter::liftDecoded() {
  Op = Arch.Opcodes[MI.getOpcode()];
  if (Op.Predicate >= 0 && imm(Op.Predicate) < 14)
    Result.When = Condition(imm(Op.Predicate));
  for (int I = 0, End = MI.getNumOperands(); I < End; ++I)
    if (isReg(I) && MI.getOperand(I).getReg() == Set.Flags &&
        (Op.Predicate < 0 || I != Op.Predicate + 1))
      Result.SetsFlags = true;
  liftOperation();
  // Linkers fill gaps with zeros or, if lld, with 0xd4.
  ArrayRef<uint8_t> Bytes = codeAt(Arch.addressOf(Result.Pc));
  if (all_equal(Bytes.take_front(Result.Size)) && Bytes[0] == 0xd4)
    Result.IsPadding = true;
}

ARM::ARM() {
  Name = "arm";
  Multiarch = CrossPrefix = "arm-linux-gnueabihf";
  Layouts = {FPCHAIN_LAYOUT_ARM_APCS, FPCHAIN_LAYOUT_ARM_AAPCS,
             FPCHAIN_LAYOUT_ARM_R7};
  WordBytes = 4;
  InstructionAlignment = 2;
  ModeBit = 1;
  StackPointer = DwarfStackPointer = SP;
  LinkRegister = LR;
  ResultRegisters = 0b11;
  CallerSavedRegisters = 0x100f; // r0 to r3, r12
  RelativeRelocation = ELF::R_ARM_RELATIVE;
}

std::unique_ptr<Lifter> ARM::createLifter(const Image &Binary) const {
  return std::make_unique<ARMLifter>(*this, Binary);
}

/// Most ARM instructions have the condition "always", 0xe, in their top bits.
uint64_t ARM::guessPc(uint64_t Address, ArrayRef<uint8_t> Bytes) const {
  if (Address % 4 || Bytes.size() < 4)
    return Address | 1;
  auto IsAlways = [&](size_t Word) {
    return Bytes.size() >= 4 * Word + 4 && Bytes[4 * Word + 3] >> 4 == 0xe;
  };
  // In Thumb, 0xe0 to 0xe7 begin a branch and 0xe9 a wide push: both may
  // follow one short instruction, but seldom again and again.
  bool ReturnsAtOnce = read32le(Bytes.data()) == 0xe12fff1e;
  unsigned Votes = IsAlways(1) + IsAlways(2) + IsAlways(3);
  bool Short = Bytes.size() < 16;
  bool IsARM = IsAlways(0) && (ReturnsAtOnce || Votes >= (Short ? 0U : 1U));
  return IsARM || Votes == 3 ? Address : Address | 1;
}

/// Relocates a movw or movt, whose 16 bits hold the addend.
void relocateHalf(const Relocation &R, bool Thumb, bool Top, bool Relative) {
  if (R.Bytes.size() < 4)
    return;
  // Where each bit of the immediate lies in the little-endian word.
  static const uint8_t ARMBits[] = {0, 1, 2,  3,  4,  5,  6,  7,
                                    8, 9, 10, 11, 16, 17, 18, 19};
  static const uint8_t ThumbBits[] = {16, 17, 18, 19, 20, 21, 22, 23,
                                      28, 29, 30, 10, 0,  1,  2,  3};
  const uint8_t *Bits = Thumb ? ThumbBits : ARMBits;
  uint32_t Word = read32le(R.Bytes.data()), Addend = 0;
  for (unsigned I = 0; I < 16; ++I)
    Addend |= (Word >> Bits[I] & 1) << I;
  uint32_t Value = R.Symbol + int16_t(Addend) - (Relative ? R.Place : 0);
  Value >>= Top ? 16 : 0;
  for (unsigned I = 0; I < 16; ++I)
    Word = (Word & ~(1U << Bits[I])) | (Value >> I & 1) << Bits[I];
  write32le(R.Bytes.data(), Word);
}

void ARM::relocate(const Relocation &R, Image &Binary) const {
  switch (R.Type) {
  case ELF::R_ARM_ABS32:
  case ELF::R_ARM_TARGET1:
    return R.write(4, R.Symbol);
  case ELF::R_ARM_REL32:
    return R.write(4, R.Symbol - R.Place);
  case ELF::R_ARM_BASE_PREL:
  case ELF::R_ARM_GOT_PREL:
  case ELF::R_ARM_TLS_GD32:
  case ELF::R_ARM_TLS_LDM32:
  case ELF::R_ARM_TLS_IE32:
    return R.write(4, R.GlobalOffsetTable - R.Place);
  case ELF::R_ARM_PREL31:
    R.write(4, R.Symbol - R.Place);
    if (R.Bytes.size() >= 4)
      R.Bytes[3] &= 0x7f;
    return;
  case ELF::R_ARM_PC24:
  case ELF::R_ARM_PLT32:
  case ELF::R_ARM_CALL:
  case ELF::R_ARM_JUMP24:
  case ELF::R_ARM_THM_CALL:
  case ELF::R_ARM_THM_JUMP24:
  case ELF::R_ARM_THM_JUMP19:
  case ELF::R_ARM_THM_JUMP11:
  case ELF::R_ARM_THM_JUMP8:
    Binary.BranchBases[R.Place] = R.Symbol;
    return;
  default:
    // Eight types: ARM then Thumb, absolute then relative, movw then movt.
    if (unsigned N = R.Type - ELF::R_ARM_MOVW_ABS_NC; N < 8)
      relocateHalf(R, N & 4, N & 1, N & 2);
  }
}

} // namespace

const Target &armTarget() {
  static const ARM Instance;
  return Instance;
}

} // namespace fpchain::check
