// Sorts LLVM's opcodes by what they do, and gives the facts of the ABI.
#include "check/targets/aarch64/AArch64.h"
#include "../llvm-pass/Compat/Tools.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/Endian.h"

using namespace llvm;

namespace fpchain::check::aarch64 {
namespace {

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
  Op.Bytes = compat::StringSwitch<uint8_t>(Type)
                 .Cases({"B", "BB", "SBW", "SBX"}, 1)
                 .Cases({"H", "HH", "SHW", "SHX"}, 2)
                 .Cases({"W", "S", "SW"}, 4)
                 .Cases({"X", "D"}, 8)
                 .Case("Q", 16)
                 .Default(0);
  Op.Operands = compat::StringSwitch<Form>(Name.drop_front(Type.size()))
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
  Op.Operands = compat::StringSwitch<Form>(Name.drop_front(Mnemonic.size()))
                    .Cases({"ri", "i"}, Form::Immediate)
                    .Case("rs", Form::Shifted)
                    .Cases({"rx", "rx64"}, Form::Extended)
                    .Default(Form::Other);
  if (Op.Operands != Form::Other) {
    Op.Bytes = Mnemonic.ends_with("W") ? 4 : 8;
    Op.What = compat::StringSwitch<Action>(Mnemonic.drop_back())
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
      compat::StringSwitch<Action>(Name)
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

std::vector<std::string> registerNames() {
  std::vector<std::string> Names;
  while (Names.size() < 29)
    Names.push_back("X" + utostr(Names.size()));
  Names.insert(Names.end(), {"FP", "LR", "SP"});
  return Names;
}

} // namespace

AArch64::AArch64(const targets::Architecture &Row)
    : Target(Row), Set(Row.Triple, "+all", registerNames(), "NZCV"),
      Opcodes(Set.describeOpcodes(describe)) {
  InstructionAlignment = 4;
  StackPointer = DwarfStackPointer = SP;
  LinkRegister = LR;
  ResultRegisters = 0b11;
  CallerSavedRegisters = 0x7ffff; // x0 to x18
  RelativeRelocation = ELF::R_AARCH64_RELATIVE;
  Set.Tracked[Set.findRegister("XZR")] = NoReg;
  Set.Tracked[Set.findRegister("WZR")] = NoReg;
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

} // namespace fpchain::check::aarch64

const fpchain::check::Target &
fpchain::check::targetOfAArch64(const targets::Architecture &Row) {
  static const aarch64::AArch64 Instance(Row);
  return Instance;
}
