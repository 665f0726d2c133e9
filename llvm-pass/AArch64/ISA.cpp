#include "AArch64/ISA.h"
#include "Names.h"

#include "llvm/MC/MCInstrInfo.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::aarch64;

ISA::ISA(const TargetMachine &TM)
    : TM(TM), FP(registerNamed(TM, "FP")), LR(registerNamed(TM, "LR")),
      SP(registerNamed(TM, "SP")), XZR(registerNamed(TM, "XZR")),
      BasePointer(registerNamed(TM, "X19")), Taint(registerNamed(TM, "X16")),
      Add(opcodeNamed(TM, "ADDXri")), Sub(opcodeNamed(TM, "SUBXri")) {}

StringRef ISA::nameOf(const MachineInstr &MI) const {
  return TM.getMCInstrInfo()->getName(MI.getOpcode());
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
