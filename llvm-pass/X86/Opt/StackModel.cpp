#include "X86/Opt/StackModel.h"
#include "Names.h"

#include "llvm/CodeGen/MachineInstr.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace fpchain;
using check::Step;

namespace {
/// The five operands of a memory reference.
struct Address {
  static constexpr unsigned Operands = 5;

  Address(const MachineInstr &MI, unsigned First)
      : Base(MI.getOperand(First).getReg()) {
    const MachineOperand &Displacement = MI.getOperand(First + 3);
    IsSymbolic = !Displacement.isImm();
    if (!IsSymbolic && !MI.getOperand(First + 2).getReg())
      Offset = Displacement.getImm();
  }

  MCRegister Base;
  std::optional<int64_t> Offset;
  bool IsSymbolic;
};

class X86StackModel final : public check::StackModel {
public:
  explicit X86StackModel(const TargetMachine &TM);
  void describe(const MachineInstr &MI,
                SmallVectorImpl<Step> &Steps) const override;
  int64_t recordOffset(const MachineFunction &) const override {
    return -2 * Word;
  }

private:
  static constexpr int64_t Word = 8;

  bool isPointer(MCRegister Reg) const { return Reg == SP || Reg == FP; }
  std::optional<Step> asMove(const MachineInstr &MI) const;
  void describeOperands(const MachineInstr &MI,
                        SmallVectorImpl<Step> &Steps) const;
  void describeImplicit(const MachineInstr &MI,
                        SmallVectorImpl<Step> &Steps) const;

  const MCInstrInfo &MII;
  unsigned Copy, Lea, Add, Subtract, Load, Store, Push, Pop, Leave;
};
} // namespace

X86StackModel::X86StackModel(const TargetMachine &TM)
    : MII(*TM.getMCInstrInfo()), Copy(opcodeNamed(TM, "MOV64rr")),
      Lea(opcodeNamed(TM, "LEA64r")), Add(opcodeNamed(TM, "ADD64ri32")),
      Subtract(opcodeNamed(TM, "SUB64ri32")), Load(opcodeNamed(TM, "MOV64rm")),
      Store(opcodeNamed(TM, "MOV64mr")), Push(opcodeNamed(TM, "PUSH64r")),
      Pop(opcodeNamed(TM, "POP64r")), Leave(opcodeNamed(TM, "LEAVE64")) {
  SP = registerNamed(TM, "RSP");
  FP = registerNamed(TM, "RBP");
  EntryOffset = -Word;
  RedZoneBytes = 128;
  OffSwitch = "fpchain-x86-optimize";
}

std::optional<Step> X86StackModel::asMove(const MachineInstr &MI) const {
  unsigned Opcode = MI.getOpcode();
  if (!is_contained({Copy, Lea, Add, Subtract}, Opcode) ||
      !isPointer(MI.getOperand(0).getReg()) ||
      !isPointer(MI.getOperand(1).getReg()))
    return std::nullopt;
  std::optional<int64_t> Amount;
  if (Opcode == Copy)
    Amount = 0;
  else if (Opcode == Lea)
    Amount = Address(MI, 1).Offset;
  else if (const MachineOperand &MO = MI.getOperand(2); MO.isImm())
    Amount = Opcode == Add ? MO.getImm() : -MO.getImm();
  if (!Amount)
    return std::nullopt;
  return Step{Step::Move, MI.getOperand(0).getReg(), MI.getOperand(1).getReg(),
              Amount};
}

static bool startsAddress(const MachineInstr &MI, unsigned Index) {
  ArrayRef<MCOperandInfo> Info = MI.getDesc().operands();
  // A string instruction's references are shorter.
  return Index + Address::Operands <= Info.size() &&
         all_of(Info.slice(Index, Address::Operands), [](const auto &Each) {
           return Each.OperandType == MCOI::OPERAND_MEMORY;
         });
}

void X86StackModel::describeOperands(const MachineInstr &MI,
                                     SmallVectorImpl<Step> &Steps) const {
  for (unsigned I = 0, End = MI.getNumExplicitOperands(); I < End; ++I) {
    const MachineOperand &MO = MI.getOperand(I);
    if (!MO.isReg() || MO.isDef())
      continue;
    if (!MI.mayLoadOrStore() || !startsAddress(MI, I)) {
      if (isPointer(MO.getReg()))
        Steps.push_back({Step::TakeAddress, {}, MO.getReg()});
      continue;
    }
    Address A(MI, I);
    I += Address::Operands - 1;
    if (A.IsSymbolic)
      continue;
    MCRegister Base = isPointer(A.Base) ? A.Base : MCRegister(), Whole;
    if (MI.getOpcode() == Load || MI.getOpcode() == Store)
      Whole = MI.getOperand(MI.mayLoad() ? 0 : Address::Operands).getReg();
    if (MI.mayLoad())
      Steps.push_back({Step::Load, Whole, Base, A.Offset});
    // What a push or call stores, it stores elsewhere.
    if (MI.mayStore() && !MI.getDesc().hasImplicitUseOfPhysReg(SP))
      Steps.push_back({Step::Store, Whole, Base, A.Offset});
  }
}

/// What \p MI does with the stack pointer, which it does not name.
void X86StackModel::describeImplicit(const MachineInstr &MI,
                                     SmallVectorImpl<Step> &Steps) const {
  StringRef Name = MII.getName(MI.getOpcode());
  if (Name.starts_with("PUSH64")) {
    Steps.push_back({Step::Move, SP, SP, -Word});
    Steps.push_back({Step::Store, {}, SP, 0});
  } else if (Name.starts_with("TLS_")) {
    Steps.push_back({Step::Call});
  }
}

void X86StackModel::describe(const MachineInstr &MI,
                             SmallVectorImpl<Step> &Steps) const {
  if (MI.getOpcode() == Push) {
    Steps.push_back({Step::Move, SP, SP, -Word});
    Steps.push_back({Step::Store, MI.getOperand(0).getReg(), SP, 0});
  } else if (MI.getOpcode() == Pop) {
    Steps.push_back({Step::Load, MI.getOperand(0).getReg(), SP, 0});
    Steps.push_back({Step::Move, SP, SP, Word});
  } else if (MI.getOpcode() == Leave) {
    Steps.push_back({Step::Move, SP, FP, 0});
    Steps.push_back({Step::Load, FP, SP, 0});
    Steps.push_back({Step::Move, SP, SP, Word});
  } else if (std::optional<Step> Move = asMove(MI)) {
    Steps.push_back(*Move);
  } else {
    describeOperands(MI, Steps);
    if (MI.isInlineAsm())
      Steps.push_back({Step::Load});
    else if (MI.isCall() && !MI.isReturn())
      Steps.push_back({Step::Call});
    else if (MI.getDesc().hasImplicitUseOfPhysReg(SP))
      describeImplicit(MI, Steps);
  }
}

std::unique_ptr<check::StackModel>
x86::createStackModel(const TargetMachine &TM) {
  return std::make_unique<X86StackModel>(TM);
}
