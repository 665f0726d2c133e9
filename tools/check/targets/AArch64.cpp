// AArch64. Signing and authenticating a pointer count as leaving it alone, so
// a signed return address is still the return address.
#include "check/targets/MCLifter.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/Endian.h"

using namespace llvm;

namespace fpchain::check {
namespace {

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

/// Parses names such as "LDR" "SW" "roX" and "STP" "X" "pre".
bool describeAccess(StringRef Name, Opcode &Op) {
  Op.What = Name.starts_with("LD") ? Action::Load : Action::Store;
  if (!Name.consume_front("LD") && !Name.consume_front("ST"))
    return false;
  bool Unscaled = Name.consume_front("UR");
  Op.Pair = !Unscaled && (Name.consume_front("P") || Name.consume_front("NP"));
  if (!Unscaled && !Op.Pair && !Name.consume_front("R"))
    return false;
  StringRef Type = Name.take_while(isUpper);
  Op.Signed = Type.size() > 1 && Type[0] == 'S';
  Op.Bytes = StringSwitch<uint8_t>(Type)
                 .Cases({"B", "BB", "SBW", "SBX"}, 1)
                 .Cases({"H", "HH", "SHW", "SHX"}, 2)
                 .Cases({"W", "S", "SW"}, 4)
                 .Cases({"X", "D"}, 8)
                 .Case("Q", 16)
                 .Default(0);
  Op.Operands = StringSwitch<Form>(Name.drop_front(Type.size()))
                    .Case("ui", Form::Scaled)
                    .Case("i", Unscaled ? Form::Unscaled : Form::Scaled)
                    .Case("pre", Form::PreIndex)
                    .Case("post", Form::PostIndex)
                    .Cases({"roW", "roX"}, Form::Indexed)
                    .Case("l", Form::Literal)
                    .Default(Form::Other);
  return Op.Bytes && Op.Operands != Form::Other;
}

Opcode describe(StringRef Name, const MCInstrDesc &Desc) {
  Opcode Op;
  if (describeAccess(Name, Op))
    return Op;
  Op = Opcode();
  StringRef Mnemonic = Name.take_while(isUpper);
  Op.Operands = StringSwitch<Form>(Name.drop_front(Mnemonic.size()))
                    .Cases({"ri", "i"}, Form::Immediate)
                    .Case("rs", Form::Shifted)
                    .Cases({"rx", "rx64"}, Form::Extended)
                    .Default(Form::Other);
  if (Op.Operands != Form::Other) {
    Op.Bytes = Mnemonic.ends_with("W") ? 4 : 8;
    Op.What = StringSwitch<Action>(Mnemonic.drop_back())
                  .Cases({"ADD", "ADDS"}, Action::Add)
                  .Cases({"SUB", "SUBS"}, Action::Subtract)
                  .Cases({"AND", "ANDS"}, Action::And)
                  .Case("ORR", Action::Or)
                  .Case("MOVZ", Action::MoveZero)
                  .Case("MOVN", Action::MoveNot)
                  .Case("MOVK", Action::MoveKeep)
                  .Case("SBFM", Action::SignedField)
                  .Case("UBFM", Action::UnsignedField)
                  .Default(Action::Generic);
    if (Op.What != Action::Generic)
      return Op;
  }
  Op.What =
      StringSwitch<Action>(Name)
          .Cases({"HINT", "NOP"}, Action::Hint)
          .Cases({"BRK", "UDF", "HLT"}, Action::Trap)
          .StartsWith("ERET", Action::Trap)
          .Case("SVC", Action::SystemCall)
          .Case("B", Action::Jump)
          .Cases({"Bcc", "BCcc"}, Action::ConditionalJump)
          .Cases({"BR", "BRAA", "BRAB", "BRAAZ", "BRABZ"}, Action::JumpVia)
          .Case("BL", Action::Call)
          .StartsWith("BLR", Action::CallVia)
          .StartsWith("RET", Action::Return)
          .StartsWith("PACI", Action::KeepsPointer)
          .StartsWith("AUTI", Action::KeepsPointer)
          .StartsWith("XPAC", Action::KeepsPointer)
          .Case("ADR", Action::Address)
          .Case("ADRP", Action::Page)
          .Cases({"ADDVL_XXI", "ADDPL_XXI", "ADDSVL_XXI"}, Action::AddVectors)
          .Default(Desc.isBranch() ? Action::OpaqueJump : Action::Generic);
  return Op;
}

/// Expands a logical immediate: a rotated run of ones, repeated.
uint64_t bitPattern(uint64_t Encoded) {
  unsigned Rotation = Encoded >> 6 & 63, Run = Encoded & 63;
  unsigned Width = bit_floor(unsigned((Encoded >> 6 & 64) | (~Run & 63)));
  if (Width < 2)
    return 0;
  uint64_t Pattern = maskTrailingOnes<uint64_t>(Run % Width + 1);
  for (unsigned Filled = Width; Filled < 64; Filled *= 2)
    Pattern |= Pattern << Filled;
  return rotr(Pattern, Rotation);
}

std::vector<std::string> registerNames() {
  std::vector<std::string> Names;
  while (Names.size() < 29)
    Names.push_back("X" + utostr(Names.size()));
  Names.insert(Names.end(), {"FP", "LR", "SP"});
  return Names;
}

struct AArch64 final : Target {
  AArch64();
  std::unique_ptr<Lifter> createLifter(const Image &) const override;
  const InstructionSet &instructionSet() const override { return Set; }
  void relocate(const Relocation &, Image &) const override;

  InstructionSet Set{"aarch64-linux-gnu", "+all", registerNames(), "NZCV"};
  std::vector<Opcode> Opcodes = Set.describeOpcodes(describe);
  unsigned StackRegister = Set.findRegister("SP");
};

class AArch64Lifter final : public MCLifter {
public:
  AArch64Lifter(const AArch64 &Arch, const Image &Binary)
      : MCLifter(Arch.Set, Binary), Arch(Arch), Code(Arch.Set) {}

  std::string print(uint64_t Pc) override {
    return decode(Pc) ? Code.print(MI, Pc) : "";
  }

private:
  unsigned decode(uint64_t Pc) override {
    return Pc % 4 ? 0 : Code.decode(MI, codeAt(Pc), Pc);
  }
  void liftDecoded() override;
  void liftAccess();
  void liftGeneric();
  bool liftArithmetic();
  uint64_t label() const {
    return Binary.branchBase(Result.Pc) + 4 * imm(MI.getNumOperands() - 1);
  }

  const AArch64 &Arch;
  Decoder Code;
  Opcode Op;
};

void AArch64Lifter::liftAccess() {
  bool WritesBack =
      Op.Operands == Form::PreIndex || Op.Operands == Form::PostIndex;
  unsigned First = WritesBack, Count = Op.Pair ? 2 : 1, Base = First + Count;
  int64_t Offset = imm(Base + 1);
  if (Op.Pair || Op.Operands == Form::Scaled)
    Offset *= Op.Bytes;

  if (Op.Operands == Form::Literal)
    address(Temp0, label());
  else if (Op.Operands == Form::Indexed)
    combine(Operation::Index, Temp0, reg(Base), reg(Base + 1),
            imm(Base + 3) ? Log2_32(Op.Bytes) : 0);
  else
    add(Temp0, reg(Base), Op.Operands == Form::PostIndex ? 0 : Offset);

  for (unsigned I = 0; I < Count; ++I)
    if (Op.What == Action::Load)
      load(reg(First + I), Temp0, I * Op.Bytes, Op.Bytes, Op.Signed);
    else
      store(reg(First + I), Temp0, I * Op.Bytes, Op.Bytes);
  if (WritesBack)
    add(reg(Base), reg(Base), Offset);
}

/// Returns false for the forms that no address passes through.
bool AArch64Lifter::liftArithmetic() {
  Reg Dst = reg(0);
  bool Immediate = Op.Operands == Form::Immediate;
  switch (Op.What) {
  case Action::Add:
  case Action::Subtract: {
    bool Adds = Op.What == Action::Add;
    if (Immediate) {
      int64_t Imm = imm(2) << (imm(3) & 63);
      if (!Adds && Result.SetsFlags)
        compare(reg(1), Imm);
      add(Dst, reg(1), Adds ? Imm : -Imm);
      return true;
    }
    Reg Other = reg(2);
    unsigned Shift = imm(3);
    if (Op.Operands == Form::Extended) {
      unsigned Bytes = 1 << (Shift >> 3 & 3);
      if (Bytes < 8) {
        extend(Temp0, Other, Bytes, /*Signed=*/Shift & 32);
        Other = Temp0;
      }
      Shift &= 7;
    }
    if (Shift > 63) // A shift to the right.
      return false;
    combine(Adds ? Operation::Add : Operation::Subtract, Dst, reg(1), Other,
            Shift);
    return true;
  }
  case Action::And:
    // Speculative load hardening masks the reloaded record with x16, which is
    // all ones on any path that really runs.
    if (Op.Bytes == 8 && !Immediate && reg(2) == 16 && !imm(3) &&
        reg(1) == Dst && Dst >= 29 && Dst <= LR)
      return true;
    mask(Dst, reg(1), Immediate ? bitPattern(imm(2)) : ~uint64_t(0));
    return true;
  case Action::Or:
    if (reg(1) != NoReg || imm(3))
      return false;
    Immediate ? add(Dst, NoReg, bitPattern(imm(2))) : move(Dst, reg(2));
    return true;
  case Action::MoveZero:
    add(Dst, NoReg, uint64_t(imm(1)) << imm(2));
    return true;
  case Action::MoveNot:
    add(Dst, NoReg, ~(uint64_t(imm(1)) << imm(2)));
    return true;
  case Action::MoveKeep:
    combine(Operation::Insert, Dst, Dst, NoReg, imm(3), imm(2));
    return true;
  default: // Of the bit-field moves, only sxtb and its kin.
    if (imm(2) || (imm(3) != 7 && imm(3) != 15 && imm(3) != 31))
      return false;
    extend(Dst, reg(1), (imm(3) + 1) / 8, Op.What == Action::SignedField);
    return true;
  }
}

/// Atomics and vector lists name their address last, in a register that may be
/// sp. One with an offset is treated as going through an unknown pointer.
void AArch64Lifter::liftGeneric() {
  const MCInstrDesc &Desc = description();
  StringRef Name = Set.Opcodes->getName(MI.getOpcode());
  bool SetsTags = Name.starts_with("STG") || Name.starts_with("ST2G");
  for (unsigned I = Desc.getNumOperands();
       Desc.mayStore() && !SetsTags && I--;) {
    int Class = Desc.operands()[I].RegClass;
    if (Class < 0 ||
        !Set.Registers->getRegClass(Class).contains(Arch.StackRegister))
      continue;
    if (Name.ends_with("_POST") || (!isReg(I + 1) && !imm(I + 1)))
      store(Untracked, reg(I), 0, 1);
    break;
  }
  forgetResults();
}

void AArch64Lifter::liftDecoded() {
  Op = Arch.Opcodes[MI.getOpcode()];
  switch (Op.What) {
  case Action::Generic:
    return liftGeneric();
  case Action::Hint:
    Result.IsPadding = !imm(0);
    return;
  case Action::KeepsPointer:
    return;
  case Action::Trap:
    Result.Control = Flow::Trap;
    return;
  case Action::SystemCall:
    Result.IsSystemCall = true;
    return forget(0);
  case Action::ConditionalJump:
    Result.When = imm(0) < 14 ? Condition(imm(0)) : Condition::Always;
    return transfer(Flow::Jump, label());
  case Action::OpaqueJump:
    Result.When = Condition::Other;
    return transfer(Flow::Jump, label());
  case Action::Jump:
    return transfer(Flow::Jump, label());
  case Action::JumpVia:
    return transferVia(Flow::Jump, reg(0));
  case Action::Call:
    return transfer(Flow::Call, label());
  case Action::CallVia:
    return transferVia(Flow::Call, reg(0));
  case Action::Return:
    return transferVia(Flow::Return, isReg(0) ? reg(0) : LR);
  case Action::Load:
  case Action::Store:
    return liftAccess();
  case Action::Address:
    return address(reg(0), Result.Pc + imm(1));
  case Action::Page: {
    // LLVM's decoder gives the offset in pages.
    uint64_t Page = (Result.Pc & ~uint64_t(0xfff)) + imm(1) * 0x1000;
    return address(reg(0), Page);
  }
  case Action::AddVectors:
    return combine(Operation::Add, reg(0), reg(1), Untracked);
  default:
    if (!liftArithmetic())
      return forgetResults();
    if (Op.Bytes == 4)
      extend(reg(0), reg(0), 4);
  }
}

AArch64::AArch64() {
  Name = "aarch64";
  Multiarch = CrossPrefix = "aarch64-linux-gnu";
  Layouts = {FPCHAIN_LAYOUT_AARCH64};
  InstructionAlignment = 4;
  StackPointer = DwarfStackPointer = SP;
  LinkRegister = LR;
  ResultRegisters = 0b11;
  CallerSavedRegisters = 0x7ffff; // x0 to x18
  RelativeRelocation = ELF::R_AARCH64_RELATIVE;
  Set.Tracked[Set.findRegister("XZR")] = NoReg;
  Set.Tracked[Set.findRegister("WZR")] = NoReg;
}

std::unique_ptr<Lifter> AArch64::createLifter(const Image &Binary) const {
  return std::make_unique<AArch64Lifter>(*this, Binary);
}

void AArch64::relocate(const Relocation &R, Image &Binary) const {
  uint64_t To = R.Symbol + R.Addend.value_or(0);
  auto setField = [&](unsigned Low, unsigned Bits, uint64_t Value) {
    if (R.Bytes.size() < 4)
      return;
    uint32_t Field = maskTrailingOnes<uint32_t>(Bits) << Low;
    uint32_t Word = support::endian::read32le(R.Bytes.data()) & ~Field;
    support::endian::write32le(R.Bytes.data(), Word | (Value << Low & Field));
  };
  auto setDistance = [&](uint64_t Distance) {
    setField(29, 2, Distance);
    setField(5, 19, Distance >> 2);
  };
  switch (R.Type) {
  case ELF::R_AARCH64_ABS64:
    return R.write(8, R.Symbol);
  case ELF::R_AARCH64_ABS32:
    return R.write(4, R.Symbol);
  case ELF::R_AARCH64_PREL64:
    return R.write(8, R.Symbol - R.Place);
  case ELF::R_AARCH64_PREL32:
    return R.write(4, R.Symbol - R.Place);
  case ELF::R_AARCH64_CALL26:
  case ELF::R_AARCH64_JUMP26:
  case ELF::R_AARCH64_CONDBR19:
  case ELF::R_AARCH64_TSTBR14:
  case ELF::R_AARCH64_LD_PREL_LO19:
  case ELF::R_AARCH64_GOT_LD_PREL19:
    Binary.BranchBases[R.Place] = To;
    return;
  case ELF::R_AARCH64_ADR_PREL_LO21:
    return setDistance(To - R.Place);
  case ELF::R_AARCH64_ADR_PREL_PG_HI21:
    return setDistance((To >> 12) - (R.Place >> 12));
  case ELF::R_AARCH64_ADR_GOT_PAGE:
  case ELF::R_AARCH64_TLSGD_ADR_PAGE21:
  case ELF::R_AARCH64_TLSDESC_ADR_PAGE21:
  case ELF::R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21:
    return setDistance((R.GlobalOffsetTable >> 12) - (R.Place >> 12));
  case ELF::R_AARCH64_ADD_ABS_LO12_NC:
  case ELF::R_AARCH64_LDST8_ABS_LO12_NC:
    return setField(10, 12, To);
  case ELF::R_AARCH64_LDST16_ABS_LO12_NC:
    return setField(10, 12, (To & 0xfff) >> 1);
  case ELF::R_AARCH64_LDST32_ABS_LO12_NC:
    return setField(10, 12, (To & 0xfff) >> 2);
  case ELF::R_AARCH64_LDST128_ABS_LO12_NC:
    return setField(10, 12, (To & 0xfff) >> 4);
  case ELF::R_AARCH64_LDST64_ABS_LO12_NC:
    return setField(10, 12, (To & 0xfff) >> 3);
  case ELF::R_AARCH64_MOVW_UABS_G0_NC:
    return setField(5, 16, To);
  case ELF::R_AARCH64_MOVW_UABS_G1_NC:
    return setField(5, 16, To >> 16);
  default:
    return;
  }
}

} // namespace

const Target &aarch64Target() {
  static const AArch64 Instance;
  return Instance;
}

} // namespace fpchain::check
