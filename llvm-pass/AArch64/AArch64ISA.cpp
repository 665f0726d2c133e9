#include "AArch64/AArch64ISA.h"
#include "Names.h"

#include "llvm/MC/MCInstrInfo.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::aarch64;

ISA::ISA(const TargetMachine &TM)
    : TM(TM), FP(registerNamed(TM, "FP")), W29(registerNamed(TM, "W29")),
      LR(registerNamed(TM, "LR")), W30(registerNamed(TM, "W30")),
      SP(registerNamed(TM, "SP")), BasePointer(registerNamed(TM, "X19")),
      Add(opcodeNamed(TM, "ADDXri")), Sub(opcodeNamed(TM, "SUBXri")) {}

StringRef ISA::nameOf(const MachineInstr &MI) const {
  return TM.getMCInstrInfo()->getName(MI.getOpcode());
}

/// The names are regular: STPXpre is the operation, the kind of register and
/// the addressing mode. The operands are the updated base if there is one, the
/// data, the base and the offset.
std::optional<Access> ISA::accessOf(const MachineInstr &MI) const {
  StringRef Name = nameOf(MI);
  if (!Name.consume_front("LD") && !Name.consume_front("ST"))
    return std::nullopt;
  bool Pair = Name.consume_front("P");
  bool Unscaled = Name.consume_front("UR");
  if ((!Pair && !Unscaled && !Name.consume_front("R")) || Name.empty())
    return std::nullopt;
  size_t Kind = StringRef("WSXDQ").find(Name.front());
  StringRef Mode = Name.drop_front();
  bool Updates = Mode == "pre" || Mode == "post";
  if (Kind == StringRef::npos || (!Updates && Mode != "i" && Mode != "ui"))
    return std::nullopt;

  Access Result;
  Result.RegisterBytes = 4 << Kind / 2;
  unsigned Operand = Updates;
  while (Result.Data.size() < (Pair ? 2 : 1))
    Result.Data.push_back(MI.getOperand(Operand++).getReg());
  const MachineOperand &Base = MI.getOperand(Operand);
  const MachineOperand &Immediate = MI.getOperand(Operand + 1);
  if (!Base.isReg() || !Immediate.isImm())
    return std::nullopt;
  Result.Base = Base.getReg();
  int64_t Bytes =
      Immediate.getImm() * (Pair || Mode == "ui" ? Result.RegisterBytes : 1);
  Result.Offset = Mode == "post" ? 0 : Bytes;
  Result.Writeback = Updates ? Bytes : 0;
  return Result;
}

std::optional<int64_t> ISA::addendOf(const MachineInstr &MI) const {
  if ((MI.getOpcode() != Add && MI.getOpcode() != Sub) ||
      !MI.getOperand(2).isImm())
    return std::nullopt;
  int64_t Amount = MI.getOperand(2).getImm() << MI.getOperand(3).getImm();
  return MI.getOpcode() == Add ? Amount : -Amount;
}

MachineInstrBuilder ISA::build(MachineBasicBlock &MBB,
                               MachineBasicBlock::iterator Before,
                               unsigned Opcode) const {
  return BuildMI(MBB, Before, MBB.findDebugLoc(Before),
                 TM.getMCInstrInfo()->get(Opcode));
}

void ISA::addConstant(MachineBasicBlock &MBB,
                      MachineBasicBlock::iterator Before, MCRegister To,
                      MCRegister From, int64_t Amount) const {
  int64_t Left = std::abs(Amount);
  do {
    unsigned Shift = Left > 0xfff ? 12 : 0;
    int64_t Part = std::min<int64_t>(Left >> Shift, 0xfff);
    build(MBB, Before, Amount < 0 ? Sub : Add)
        .addDef(To)
        .addReg(std::exchange(From, To))
        .addImm(Part)
        .addImm(Shift);
    Left -= Part << Shift;
  } while (Left);
}
