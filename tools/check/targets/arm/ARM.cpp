// Sorts LLVM's opcodes by what they do, and gives the facts of the ABI.
#include "check/targets/arm/ARM.h"
#include "../llvm-pass/Compat/Tools.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/Endian.h"

using namespace llvm;
using namespace llvm::support::endian;

namespace fpchain::check::arm {
namespace {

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
      compat::StringSwitch<Action>(Name)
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

} // namespace

ARM::ARM(const targets::Architecture &Row)
    : Target(Row),
      Set("armv8a-linux-gnueabihf", Features, registerNames(), "CPSR"),
      ThumbSet("thumbv8a-linux-gnueabihf", Features, registerNames(), "CPSR"),
      OldSet("armv7a-linux-gnueabihf", "", registerNames(), "CPSR"),
      OldThumbSet("thumbv7a-linux-gnueabihf", "", registerNames(), "CPSR"),
      Opcodes(Set.describeOpcodes(describe)) {
  InstructionAlignment = 2;
  ModeBit = 1;
  StackPointer = DwarfStackPointer = SP;
  LinkRegister = LR;
  ResultRegisters = 0b11;
  CallerSavedRegisters = 0x100f; // r0 to r3, r12
  RelativeRelocation = ELF::R_ARM_RELATIVE;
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
static void relocateHalf(const Relocation &R, bool Thumb, bool Top,
                         bool Relative) {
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

} // namespace fpchain::check::arm

const fpchain::check::Target &
fpchain::check::targetOfARM(const targets::Architecture &Row) {
  static const arm::ARM Instance(Row);
  return Instance;
}
