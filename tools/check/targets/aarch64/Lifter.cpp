// Lifts AArch64 instructions to operations.
#include "check/targets/aarch64/AArch64.h"

using namespace llvm;

namespace fpchain::check::aarch64 {
namespace {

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

class AArch64Lifter final : public MCLifter {
public:
  AArch64Lifter(const AArch64 &Arch, const Image &Binary)
      : MCLifter(Arch.Set, Binary), Arch(Arch), Code(Arch.Set) {}

  std::string print(uint64_t Pc) override {
    return decode(Pc) ? Code.print(MI, Pc) : "";
  }

private:
  unsigned decode(uint64_t Pc) override {
    // Go traps with a word that is no instruction.
    static const uint8_t GoTrap[] = {0x00, 0x17, 0xa7, 0xbe}, Udf[4] = {};
    ArrayRef<uint8_t> Bytes = codeAt(Pc).take_front(4);
    return Pc % 4
               ? 0
               : Code.decode(MI, Bytes == ArrayRef(GoTrap) ? Udf : Bytes, Pc);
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

/// Atomics and vector lists name their address last, in a register that may
/// be sp. One with an offset is treated as going through an unknown pointer.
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

} // namespace

std::unique_ptr<Lifter> AArch64::createLifter(const Image &Binary) const {
  return std::make_unique<AArch64Lifter>(*this, Binary);
}

} // namespace fpchain::check::aarch64
