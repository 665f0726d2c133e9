#include "X86/ISA.h"
#include "Names.h"

#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace fpchain::x86;

ISA::ISA(const TargetMachine &TM)
    : TM(TM), Is64Bit(TM.getTargetTriple().isArch64Bit()),
      WordBytes(Is64Bit ? 8 : 4), FPName(Is64Bit ? "rbp" : "ebp"),
      SP(registerNamed(TM, Is64Bit ? "RSP" : "ESP")),
      FP(registerNamed(TM, Is64Bit ? "RBP" : "EBP")),
      Push(opcodeNamed(TM, Is64Bit ? "PUSH64r" : "PUSH32r")),
      PushMemory(opcodeNamed(TM, Is64Bit ? "PUSH64rmm" : "PUSH32rmm")),
      Pop(opcodeNamed(TM, Is64Bit ? "POP64r" : "POP32r")),
      Move(opcodeNamed(TM, Is64Bit ? "MOV64rr" : "MOV32rr")),
      Lea(opcodeNamed(TM, Is64Bit ? "LEA64r" : "LEA32r")),
      AddImmediate(opcodeNamed(TM, Is64Bit ? "ADD64ri32" : "ADD32ri")),
      SubImmediate(opcodeNamed(TM, Is64Bit ? "SUB64ri32" : "SUB32ri")),
      Leave(opcodeNamed(TM, Is64Bit ? "LEAVE64" : "LEAVE")),
      PairedPush(opcodeNamed(TM, "PUSHP64r")),
      PairedPop(opcodeNamed(TM, "POPP64r")) {}

MachineInstrBuilder ISA::build(MachineBasicBlock &MBB,
                               MachineBasicBlock::iterator Before,
                               unsigned Opcode) const {
  return BuildMI(MBB, Before, MBB.findDebugLoc(Before),
                 TM.getMCInstrInfo()->get(Opcode));
}

StringRef ISA::nameOf(const MachineInstr &MI) const {
  return TM.getMCInstrInfo()->getName(MI.getOpcode());
}

bool ISA::isFrameRegister(const MachineOperand &MO) const {
  return MO.isReg() && MO.getReg().isPhysical() &&
         TM.getMCRegisterInfo()->regsOverlap(MO.getReg(), FP);
}

bool ISA::isPushOf(const MachineInstr &MI, MCRegister Reg) const {
  return (MI.getOpcode() == Push || MI.getOpcode() == PairedPush) &&
         MI.getOperand(0).getReg() == Reg;
}

bool ISA::isPopOf(const MachineInstr &MI, MCRegister Reg) const {
  return (MI.getOpcode() == Pop || MI.getOpcode() == PairedPop) &&
         MI.getOperand(0).getReg() == Reg;
}

const MachineInstrBuilder &
fpchain::x86::addAddress(const MachineInstrBuilder &Builder, Register Base,
                         int64_t Displacement) {
  return Builder.addReg(Base)
      .addImm(1)
      .addReg(0)
      .addImm(Displacement)
      .addReg(0);
}

std::optional<int64_t> fpchain::x86::displacementFrom(const MachineInstr &MI,
                                                      unsigned First,
                                                      Register Base) {
  const MachineOperand *Address = &MI.getOperand(First);
  if (Address[MemBase].isReg() && Address[MemBase].getReg() == Base &&
      !Address[MemIndex].getReg() && Address[MemDisplacement].isImm())
    return Address[MemDisplacement].getImm();
  return std::nullopt;
}
