// Lifts ARM and Thumb instructions to operations.
#include "check/targets/arm/ARM.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpchain::check::arm {
namespace {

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
/// given next, so the block is decoded at once, and kept until it is asked
/// for.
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
  // Exclusive and vector stores; what follows a vector's base is an
  // alignment.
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

} // namespace

std::unique_ptr<Lifter> ARM::createLifter(const Image &Binary) const {
  return std::make_unique<ARMLifter>(*this, Binary);
}

} // namespace fpchain::check::arm
