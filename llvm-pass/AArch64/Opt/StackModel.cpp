#include "AArch64/Opt/StackModel.h"
#include "Names.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace fpchain;

namespace {
class AArch64StackModel final : public check::StackModel {
  using Step = check::Step;

public:
  explicit AArch64StackModel(const TargetMachine &TM);
  void describe(const MachineInstr &MI,
                SmallVectorImpl<Step> &Steps) const override;
  int64_t recordOffset(const MachineFunction &MF) const override;

private:
  static constexpr int64_t Word = 8;

  bool isPointer(const MachineOperand &MO) const {
    return MO.isReg() && (MO.getReg() == SP || MO.getReg() == FP);
  }
  bool describeMove(const MachineInstr &MI, SmallVectorImpl<Step> &Steps) const;
  bool describeAccess(const MachineInstr &MI,
                      SmallVectorImpl<Step> &Steps) const;

  const MCInstrInfo &MII;
  MCRegister LR;
  unsigned Add, Subtract;
  SmallVector<unsigned, 6> Signs;
};
} // namespace

AArch64StackModel::AArch64StackModel(const TargetMachine &TM)
    : MII(*TM.getMCInstrInfo()), LR(registerNamed(TM, "LR")),
      Add(opcodeNamed(TM, "ADDXri")), Subtract(opcodeNamed(TM, "SUBXri")) {
  for (StringRef Name :
       {"PACIASP", "PACIBSP", "AUTIASP", "AUTIBSP", "RETAA", "RETAB"})
    Signs.push_back(opcodeNamed(TM, Name));
  SP = registerNamed(TM, "SP");
  FP = registerNamed(TM, "FP");
  LocatesFromSP = true;
  OffSwitch = "fpchain-aarch64-optimize";
}

int64_t AArch64StackModel::recordOffset(const MachineFunction &MF) const {
  const MachineFrameInfo &MFI = MF.getFrameInfo();
  for (const CalleeSavedInfo &Info : MFI.getCalleeSavedInfo())
    if (Info.getReg() == FP)
      return MFI.getObjectOffset(Info.getFrameIdx());
  return -2 * Word;
}

bool AArch64StackModel::describeMove(const MachineInstr &MI,
                                     SmallVectorImpl<Step> &Steps) const {
  // Objective-C marks some calls with a move of x29 to itself.
  if (std::optional<DestSourcePair> Copy =
          MI.getMF()->getSubtarget().getInstrInfo()->isCopyInstr(MI);
      Copy && Copy->Destination->getReg() == FP &&
      Copy->Source->getReg() == FP) {
    Steps.push_back({Step::Move, FP, FP, 0});
    return true;
  }
  if ((MI.getOpcode() != Add && MI.getOpcode() != Subtract) ||
      !isPointer(MI.getOperand(0)) || !isPointer(MI.getOperand(1)) ||
      !MI.getOperand(2).isImm())
    return false;
  int64_t Amount = MI.getOperand(2).getImm() << MI.getOperand(3).getImm();
  Steps.push_back({Step::Move, MI.getOperand(0).getReg(),
                   MI.getOperand(1).getReg(),
                   MI.getOpcode() == Add ? Amount : -Amount});
  return true;
}

/// The unit of the constant by which an instruction updates its base.
static int64_t updateUnitOf(StringRef Name, bool IsPair) {
  // Memory is tagged in granules: STG, STZG, ST2G, STZ2G and STGP.
  if (Name.take_front(5).contains('G'))
    return 16;
  if (!IsPair)
    return 1;
  return Name.starts_with("LDPSW") ? 4
                                   : 4 << StringRef("WSXDQ").find(Name[3]) / 2;
}

/// The operands of an access at a constant from sp or x29 are the updated base
/// if there is one, the data, the base and the constant.
bool AArch64StackModel::describeAccess(const MachineInstr &MI,
                                       SmallVectorImpl<Step> &Steps) const {
  unsigned Count = MI.getNumExplicitOperands();
  if (MI.mayLoad() == MI.mayStore() || Count < 3 || MI.isInlineAsm() ||
      !isPointer(MI.getOperand(Count - 2)) || !MI.getOperand(Count - 1).isImm())
    return false;
  const TargetSubtargetInfo &STI = MI.getMF()->getSubtarget();
  const TargetRegisterInfo *TRI = STI.getRegisterInfo();
  MCRegister Base = MI.getOperand(Count - 2).getReg();
  StringRef Name = MII.getName(MI.getOpcode());
  bool Before = Name.ends_with("pre") || Name.ends_with("PreIndex");
  bool After = Name.ends_with("post") || Name.ends_with("PostIndex");
  bool Updates = Before || After;
  unsigned Data = Count - 2 - Updates;

  int64_t Offset = 0, Update = MI.getOperand(Count - 1).getImm();
  if (Updates) {
    Update *= updateUnitOf(Name, Data == 2);
  } else {
    const MachineOperand *Found = nullptr;
    bool IsScalable = false;
    if (!STI.getInstrInfo()->getMemOperandWithOffset(MI, Found, Offset,
                                                     IsScalable, TRI) ||
        IsScalable)
      return false;
  }

  if (Before)
    Steps.push_back({Step::Move, Base, Base, Update});
  // LDRX, LDPX, LDURX and their stores move whole general registers.
  bool IsWhole = Name.drop_front(Name[2] == 'U' ? 4 : 3).starts_with("X");
  for (unsigned I : seq(IsWhole ? Data : 1))
    Steps.push_back(
        {MI.mayLoad() ? Step::Load : Step::Store,
         IsWhole ? MI.getOperand(Updates + I).getReg().asMCReg() : MCRegister(),
         Base, Offset + I * Word});
  if (After)
    Steps.push_back({Step::Move, Base, Base, Update});
  return true;
}

/// LLVM says of every hint, such as `bti` and `nop`, that it may load. A load
/// that names a symbol, as from the GOT, reads no stack either.
static bool loadsThroughPointer(const MachineInstr &MI) {
  return MI.mayLoad() &&
         any_of(MI.uses(),
                [](const MachineOperand &MO) {
                  return MO.isReg() && MO.isUse();
                }) &&
         none_of(MI.explicit_uses(), [](const MachineOperand &MO) {
           return MO.isGlobal() || MO.isSymbol() || MO.isCPI();
         });
}

void AArch64StackModel::describe(const MachineInstr &MI,
                                 SmallVectorImpl<Step> &Steps) const {
  if (is_contained(Signs, MI.getOpcode()))
    return Steps.push_back({Step::Sign, LR});
  if (describeMove(MI, Steps) || describeAccess(MI, Steps))
    return;
  for (const MachineOperand &MO : MI.explicit_uses())
    if (isPointer(MO))
      Steps.push_back({Step::TakeAddress, {}, MO.getReg()});
  if (MI.isCall() && !MI.isReturn())
    Steps.push_back({Step::Call});
  else if (loadsThroughPointer(MI) || MI.isInlineAsm())
    Steps.push_back({Step::Load});
}

std::unique_ptr<check::StackModel>
aarch64::createStackModel(const TargetMachine &TM) {
  return std::make_unique<AArch64StackModel>(TM);
}
