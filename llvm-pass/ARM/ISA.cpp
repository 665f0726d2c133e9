#include "ARM/ISA.h"
#include "Frame/Analysis.h"
#include "Names.h"

#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/MC/MCDwarf.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::arm;

static unsigned featureNamed(const TargetMachine &TM, StringRef Name) {
  for (const SubtargetFeatureKV &Feature :
       TM.getMCSubtargetInfo()->getAllProcessorFeatures())
    if (Name == Feature.Key)
      return Feature.Value;
  reportFatalUsageError("fpchain: this LLVM has no feature named " + Name);
}

ISA::ISA(const TargetMachine &TM)
    : TM(TM), IP(registerNamed(TM, "R12")), SP(registerNamed(TM, "SP")),
      LR(registerNamed(TM, "LR")), PC(registerNamed(TM, "PC")),
      CPSR(registerNamed(TM, "CPSR")),
      ThumbFeature(featureNamed(TM, "thumb-mode")),
      Thumb2Feature(featureNamed(TM, "thumb2")) {
  for (unsigned N = 0; N != R.size() - 1; ++N)
    R[N] = *TM.getMCRegisterInfo()->getLLVMRegNum(N, /*isEH=*/false);
  R.back() = PC;
}

unsigned ISA::named(StringRef Opcode) const { return opcodeNamed(TM, Opcode); }

InstructionSet ISA::instructionSetOf(const MCSubtargetInfo &STI) const {
  if (!STI.hasFeature(ThumbFeature))
    return InstructionSet::ARM;
  return STI.hasFeature(Thumb2Feature) ? InstructionSet::Thumb2
                                       : InstructionSet::Thumb1;
}

int ISA::numberOf(Register Reg) const {
  if (!Reg.isPhysical())
    return -1;
  unsigned N = TM.getMCRegisterInfo()->getEncodingValue(Reg);
  return N < R.size() && Reg == R[N] ? static_cast<int>(N) : -1;
}

unsigned ISA::firstListed(const MachineInstr &MI) const {
  if (is_contained({tPUSH, tPOP, tPOP_RET}, MI.getOpcode()))
    return 2;
  bool Multiple = is_contained(
      {STMDB_UPD, LDMIA_UPD, LDMIA_RET, t2STMDB_UPD, t2LDMIA_UPD, t2LDMIA_RET},
      MI.getOpcode());
  return Multiple && MI.getOperand(0).getReg() == SP ? 4 : 0;
}

int arm::conditionOf(const MachineInstr &MI) {
  int Index = MI.findFirstPredOperandIdx();
  return Index < 0 ? Always : static_cast<int>(MI.getOperand(Index).getImm());
}

Frame::Frame(MachineFunction &MF, const ISA &I, fpchain_layout Layout)
    : MF(MF), I(I), TII(*MF.getSubtarget().getInstrInfo()),
      TRI(*MF.getSubtarget().getRegisterInfo()), Layout(Layout),
      Record(fpchain_describe_layout(Layout)),
      Set(I.instructionSetOf(MF.getSubtarget())),
      FP(I.R[Record.dwarf_register]),
      StockFP(Set == InstructionSet::ARM && !I.TM.getTargetTriple().isOSDarwin()
                  ? I.R[11]
                  : FP) {}

LiveRegUnits Frame::liveAfter(const MachineInstr &MI) const {
  LiveRegUnits Live(TRI);
  Live.addLiveOuts(*MI.getParent());
  for (const MachineInstr &Later : reverse(*MI.getParent())) {
    if (&Later == &MI)
      break;
    if (!Later.isDebugInstr())
      Live.stepBackward(Later);
  }
  return Live;
}

LiveRegUnits Frame::liveBefore(const MachineInstr &MI) const {
  LiveRegUnits Live = liveAfter(MI);
  Live.stepBackward(MI);
  return Live;
}

void Emitter::note(const MCCFIInstruction &Directive) {
  build(TargetOpcode::CFI_INSTRUCTION)
      .addCFIIndex(F.MF.addFrameInst(Directive));
}

void Emitter::barrier() { note(barrierDirective()); }

void Emitter::notePopped(int Bytes) {
  note(MCCFIInstruction::createAdjustCfaOffset(nullptr, -Bytes));
}

void Emitter::noteJump(Register SP, Register PC) {
  note(MCCFIInstruction::createRegister(nullptr, I.numberOf(SP),
                                        I.numberOf(PC)));
}

void arm::removeNotes(MachineFunction &MF) {
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : make_early_inc_range(MBB.instrs()))
      if (const MCCFIInstruction *CFI = directiveOf(MI);
          CFI && is_contained({MCCFIInstruction::OpAdjustCfaOffset,
                               MCCFIInstruction::OpRegister},
                              CFI->getOperation()))
        MI.eraseFromBundle();
}

Emitter Emitter::before(const Frame &F, MachineInstr &MI) {
  return {F, MI, MI.getIterator()};
}

Emitter Emitter::after(const Frame &F, MachineInstr &MI) {
  return {F, MI, std::next(MachineBasicBlock::iterator(MI))};
}

Emitter &Emitter::flagged(uint32_t MIFlags) {
  Flags = MIFlags;
  return *this;
}

MachineInstrBuilder Emitter::build(unsigned Opcode) {
  return BuildMI(MBB, Where, Location, F.TII.get(Opcode)).setMIFlags(Flags);
}

unsigned Emitter::choose(unsigned ARM, unsigned Thumb2, unsigned Thumb1) const {
  if (F.Set == InstructionSet::ARM)
    return ARM;
  return F.isThumb1() ? Thumb1 : Thumb2;
}

static const MachineInstrBuilder &always(const MachineInstrBuilder &MIB) {
  return MIB.addImm(Always).addReg(0);
}

void Emitter::move(Register To, Register From) {
  MachineInstrBuilder Move = build(choose(I.MOVr, I.tMOVr, I.tMOVr));
  always(Move.addDef(To).addReg(From));
  if (F.Set == InstructionSet::ARM)
    Move.addReg(0);
}

void Emitter::add(Register To, Register From, int Offset) {
  if (Offset == 0) {
    if (To != From)
      move(To, From);
  } else if (To == I.SP && F.Set != InstructionSet::ARM) {
    always(build(Offset < 0 ? I.tSUBspi : I.tADDspi)
               .addDef(To)
               .addReg(From)
               .addImm(std::abs(Offset) / 4));
  } else {
    unsigned Opcode = Offset < 0 ? choose(I.SUBri, I.t2SUBri, 0)
                                 : choose(I.ADDri, I.t2ADDri, 0);
    always(build(Opcode).addDef(To).addReg(From).addImm(std::abs(Offset)))
        .addReg(0);
  }
}

void Emitter::load(Register To, Register Base, int Offset) {
  always(build(choose(I.LDRi12, I.t2LDRi12, Base == I.SP ? I.tLDRspi : I.tLDRi))
             .addDef(To)
             .addReg(Base)
             .addImm(F.isThumb1() ? Offset / 4 : Offset));
}

void Emitter::store(Register From, Register Base, int Offset) {
  always(build(choose(I.STRi12, I.t2STRi8, I.tSTRspi))
             .addReg(From)
             .addReg(Base)
             .addImm(F.isThumb1() ? Offset / 4 : Offset));
}

// Outside Thumb-1, a list of one register is unpredictable or deprecated.
void Emitter::push(ArrayRef<Register> Regs) {
  if (Regs.size() == 1 && !F.isThumb1()) {
    always(build(choose(I.STR_PRE_IMM, I.t2STR_PRE, 0))
               .addDef(I.SP)
               .addReg(Regs[0])
               .addReg(I.SP)
               .addImm(-4));
  } else if (!Regs.empty()) {
    MachineInstrBuilder Push =
        build(choose(I.STMDB_UPD, I.t2STMDB_UPD, I.tPUSH));
    always(F.isThumb1() ? Push : Push.addDef(I.SP).addReg(I.SP));
    for (Register Reg : Regs)
      Push.addReg(Reg);
  }
}

MachineInstr &Emitter::pop(ArrayRef<Register> Regs) {
  if (Regs.size() == 1 && !F.isThumb1()) {
    MachineInstrBuilder Load = build(choose(I.LDR_POST_IMM, I.t2LDR_POST, 0));
    Load.addDef(Regs[0]).addDef(I.SP).addReg(I.SP);
    if (F.Set == InstructionSet::ARM)
      Load.addReg(0);
    return *always(Load.addImm(4));
  }
  MachineInstrBuilder Pop =
      build(Regs.back() == I.PC ? choose(I.LDMIA_RET, I.t2LDMIA_RET, I.tPOP_RET)
                                : choose(I.LDMIA_UPD, I.t2LDMIA_UPD, I.tPOP));
  always(F.isThumb1() ? Pop : Pop.addDef(I.SP).addReg(I.SP));
  for (Register Reg : Regs)
    Pop.addDef(Reg);
  return *Pop;
}

void Emitter::branchTo(Register Address) {
  if (F.Set == InstructionSet::ARM)
    build(I.BX).addReg(Address);
  else
    always(build(I.tBX).addReg(Address));
}
