// What the instructions of ARM and Thumb do to the core registers, d8 to d15
// and the stack. It knows those that frames are made of.
#include "ARM/Passes.h"
#include "Frame/Analysis.h"

#include "llvm/CodeGen/MachineConstantPool.h"
#include "llvm/IR/Constants.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::arm;

namespace {
/// Operand 0 is the result of those before Access.
enum class Operation : uint8_t {
  Move,        ///< A
  Add,         ///< A + Scale * B
  Negate,      ///< -A
  ShiftLeft,   ///< A << B
  SetImm,      ///< B
  SetTop,      ///< A, with B in the upper half
  Literal,     ///< constant pool entry A
  Access,      ///< the registers before base A, at Scale * B from it
  SignedStore, ///< the same, with a sign bit above eight bits of offset
  List,        ///< registers from B on, each moving base A by Scale
  Pre,         ///< the registers before base A, which first moves by B
  Post,        ///< the same, but the base moves afterwards
  PostMode2    ///< the same, with a sign bit above twelve bits of offset
};

class ARMDecoder final : public Decoder {
public:
  ARMDecoder(const ISA &I, ArrayRef<MCRegister> Registers);
  void decode(const MachineInstr &MI, Step &S) const override;
  int conditionOf(const MachineInstr &MI) const override {
    int Condition = arm::conditionOf(MI);
    return Condition == Always ? Unconditional : Condition;
  }

private:
  struct Form {
    Operation What;
    uint8_t A, B; ///< operand indices
    int8_t Scale;
    uint8_t Width = 4; ///< of a register in memory
  };
  Symbolic literal(const MachineOperand &Label) const;
  void compute(const MachineInstr &MI, Form How, Step &S) const;
  bool transfer(const MachineInstr &MI, Form How, Step &S) const;

  const ISA &I;
  DenseMap<unsigned, Form> Forms;
  unsigned PoolEntry;
};
} // namespace

ARMDecoder::ARMDecoder(const ISA &I, ArrayRef<MCRegister> Registers)
    : Decoder(I.TM, Registers, I.SP, I.LR), I(I),
      PoolEntry(I.named("CONSTPOOL_ENTRY")) {
  Flags = I.CPSR;
  auto Add = [&](Form How, std::initializer_list<StringRef> Names) {
    for (StringRef Name : Names)
      Forms.try_emplace(I.named(Name), How);
  };
  using O = Operation;
  Add({O::Move, 1, 0, 0}, {"MOVr", "MOVr_TC", "t2MOVr", "tMOVr", "tMOVSr"});
  Add({O::Add, 1, 2, 1},
      {"ADDri", "t2ADDri", "t2ADDri12", "t2ADDspImm", "t2ADDspImm12"});
  Add({O::Add, 1, 2, -1},
      {"SUBri", "t2SUBri", "t2SUBri12", "t2SUBspImm", "t2SUBspImm12"});
  Add({O::Add, 1, 2, 4}, {"tADDspi", "tADDrSPi"});
  Add({O::Add, 1, 2, -4}, {"tSUBspi"});
  Add({O::Add, 2, 3, 1}, {"tADDi3", "tADDi8"});
  Add({O::Add, 2, 3, -1}, {"tSUBi3", "tSUBi8"});
  // Thumb-1 builds the size of a large frame in a register.
  Add({O::Add, 1, 2, 1}, {"tADDhirr", "tADDspr", "tADDrSP"});
  Add({O::Add, 2, 3, 1}, {"tADDrr"});
  Add({O::Add, 2, 3, -1}, {"tSUBrr"});
  Add({O::Negate, 2, 0, 0}, {"tRSB"});
  Add({O::ShiftLeft, 2, 3, 0}, {"tLSLri"});
  Add({O::SetImm, 0, 1, 0}, {"t2MOVi16"});
  Add({O::SetImm, 0, 2, 0}, {"tMOVi8"});
  Add({O::SetTop, 1, 2, 0}, {"t2MOVTi16"});
  Add({O::Literal, 1, 0, 0}, {"tLDRpci"});
  Add({O::Access, 1, 2, 4}, {"tLDRspi", "tSTRspi", "tSTRi"});
  // Spills and outgoing arguments, which must not land on the record.
  Add({O::Access, 1, 2, 1}, {"STRi12", "t2STRi12", "t2STRi8"});
  Add({O::Access, 2, 3, 1}, {"t2STRDi8"});
  Add({O::SignedStore, 2, 4, 1}, {"STRD"});
  Add({O::SignedStore, 1, 2, 4}, {"VSTRS"});
  Add({O::SignedStore, 1, 2, 4, 8}, {"VSTRD"});
  // These three have no base operand.
  Add({O::List, 0, 2, -4}, {"tPUSH"});
  Add({O::List, 0, 2, 4}, {"tPOP", "tPOP_RET"});
  // The load/store optimizer folds changes of sp into ordinary accesses too.
  Add({O::List, 1, 4, -4}, {"STMDB_UPD", "t2STMDB_UPD", "LDMDB_UPD",
                            "t2LDMDB_UPD", "VSTMSDB_UPD", "VLDMSDB_UPD"});
  Add({O::List, 1, 4, 4},
      {"LDMIA_UPD", "LDMIA_RET", "t2LDMIA_UPD", "t2LDMIA_RET", "STMIA_UPD",
       "t2STMIA_UPD", "VLDMSIA_UPD", "VSTMSIA_UPD"});
  Add({O::List, 1, 4, -8, 8}, {"VSTMDDB_UPD", "VLDMDDB_UPD"});
  Add({O::List, 1, 4, 8, 8}, {"VLDMDIA_UPD", "VSTMDIA_UPD"});
  Add({O::Pre, 2, 3, 0},
      {"STR_PRE_IMM", "LDR_PRE_IMM", "t2STR_PRE", "t2LDR_PRE"});
  Add({O::Pre, 3, 4, 0}, {"t2STRD_PRE", "t2LDRD_PRE"});
  Add({O::Post, 2, 3, 0}, {"t2STR_POST", "t2LDR_POST"});
  Add({O::Post, 3, 4, 0}, {"t2STRD_POST", "t2LDRD_POST"});
  Add({O::PostMode2, 2, 4, 0}, {"STR_POST_IMM", "LDR_POST_IMM"});
}

static Symbolic constant(bool Known, uint32_t N) {
  return Known ? Symbolic{Symbolic::Constant, static_cast<int32_t>(N)}
               : Symbolic();
}

/// Once pools are placed, a load names the label of an entry.
Symbolic ARMDecoder::literal(const MachineOperand &Label) const {
  const MachineFunction &MF = *Label.getParent()->getMF();
  for (const MachineBasicBlock &MBB : MF)
    for (const MachineInstr &Entry : MBB) {
      if (Entry.getOpcode() != PoolEntry)
        break;
      if (!Label.isCPI() || Entry.getOperand(0).getImm() != Label.getIndex())
        continue;
      const MachineConstantPoolEntry &Pooled =
          MF.getConstantPool()->getConstants()[Entry.getOperand(1).getIndex()];
      if (!Pooled.isMachineConstantPoolEntry())
        if (const auto *Int = dyn_cast<ConstantInt>(Pooled.Val.ConstVal))
          return constant(true, Int->getSExtValue());
      return {};
    }
  return {};
}

void ARMDecoder::compute(const MachineInstr &MI, Form How, Step &S) const {
  auto Reg = [&](unsigned Operand) { return MI.getOperand(Operand).getReg(); };
  auto Value = [&](const MachineOperand &MO) {
    return MO.isReg()   ? S.value(MO.getReg())
           : MO.isImm() ? constant(true, MO.getImm())
                        : Symbolic();
  };
  Symbolic A = Value(MI.getOperand(How.A)), B = Value(MI.getOperand(How.B));
  bool KnowsA = A.What == Symbolic::Constant;
  bool KnowsB = B.What == Symbolic::Constant;
  uint32_t X = A.N, Y = B.N;
  switch (How.What) {
  case Operation::Move:
    return S.add(Reg(0), Reg(How.A), 0);
  case Operation::Negate:
    return S.write(Reg(0), constant(KnowsA, -X));
  case Operation::ShiftLeft:
    return S.write(Reg(0), constant(KnowsA, X << Y % 32));
  case Operation::SetImm:
    return S.write(Reg(0), constant(KnowsB, Y));
  case Operation::SetTop:
    return S.write(Reg(0), constant(KnowsA && KnowsB, (X & 0xffff) | Y << 16));
  case Operation::Literal:
    return S.write(Reg(0), literal(MI.getOperand(How.A)));
  default:
    if (KnowsB)
      return S.add(Reg(0), Reg(How.A), static_cast<int32_t>(How.Scale * Y));
    if (KnowsA && How.Scale > 0 && MI.getOperand(How.B).isReg())
      return S.add(Reg(0), Reg(How.B), static_cast<int32_t>(X));
    S.write(Reg(0), {});
  }
}

static int64_t withSignBit(int64_t Field, int64_t SignBit) {
  return Field % SignBit * (Field & SignBit ? -1 : 1);
}

bool ARMDecoder::transfer(const MachineInstr &MI, Form How, Step &S) const {
  Register Base = How.A ? MI.getOperand(How.A).getReg() : Register(I.SP);
  const MachineOperand &Field = MI.getOperand(How.B);
  int First = 0, Count = How.A;
  int64_t Offset = 0, Delta = 0; // of the first register, and of the base
  if (How.What == Operation::List) {
    First = How.B;
    Count = MI.getNumExplicitOperands() - First;
    Delta = Count * How.Scale;
    Offset = std::min<int64_t>(Delta, 0);
  } else if (!Field.isImm()) {
    return false;
  } else if (How.What == Operation::Access) {
    Offset = Field.getImm() * How.Scale;
  } else if (How.What == Operation::SignedStore) {
    if (How.B != How.A + 1 && MI.getOperand(How.A + 1).getReg())
      return false;
    Offset = withSignBit(Field.getImm(), 0x100) * How.Scale;
  } else {
    First = MI.mayStore();
    Count = How.A - 1;
    Delta = How.What == Operation::PostMode2
                ? withSignBit(Field.getImm(), 0x1000)
                : Field.getImm();
    Offset = How.What == Operation::Pre ? Delta : 0;
  }
  if (How.What >= Operation::List && Base != I.SP)
    return false;

  for (int K : seq(Count)) {
    const MachineOperand &Data = MI.getOperand(First + K);
    if (MI.mayStore())
      S.store(Base, Offset + K * How.Width, How.Width,
              Data.isUndef() ? Symbolic() : S.value(Data.getReg()));
    else
      S.load(Data.getReg(), Base, Offset + K * How.Width);
  }
  S.add(Base, Base, Delta);
  return true;
}

void ARMDecoder::decode(const MachineInstr &MI, Step &S) const {
  if (const MCCFIInstruction *Note = directiveOf(MI)) {
    if (Note->getOperation() == MCCFIInstruction::OpAdjustCfaOffset)
      S.add(I.SP, I.SP, -Note->getOffset());
    else if (Note->getOperation() == MCCFIInstruction::OpRegister)
      S.State.Jump.emplace(I.R[Note->getRegister()], I.R[Note->getRegister2()]);
    return;
  }
  auto Found = Forms.find(MI.getOpcode());
  if (Found != Forms.end() && Found->second.What < Operation::Access)
    compute(MI, Found->second, S);
  // setjmp and its kin only pretend to write it, so that it gets saved.
  else if (Found == Forms.end() || !transfer(MI, Found->second, S))
    S.clobber(MI.isInlineAsm() ? MCRegister() : Registers[S.Frame.FP]);
}

std::unique_ptr<Decoder> arm::createDecoder(const ISA &I) {
  constexpr unsigned DwarfD8 = 264;
  SmallVector<MCRegister, 24> Registers(ArrayRef(I.R).drop_back());
  for (unsigned N : seq(DwarfD8, DwarfD8 + 8))
    Registers.push_back(*I.TM.getMCRegisterInfo()->getLLVMRegNum(N, false));
  return std::make_unique<ARMDecoder>(I, Registers);
}
