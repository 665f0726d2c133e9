#include "Target.h"
#include "Compat/API.h"
#include "Diagnostics.h"
#include "Frame/Analysis.h"

#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/Support/Regex.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

std::unique_ptr<fpchain::Target> fpchain::createTarget(TargetMachine &TM) {
  StringRef Arch = Triple::getArchTypeName(TM.getTargetTriple().getArch());
#define FPCHAIN_ARCH(NAME, FAMILY, BITS, MACHINE, OTHER_WIDTH, SPELLINGS, ...) \
  if (Arch == #NAME || Regex("^(" SPELLINGS ")$").match(Arch))                 \
    return create##FAMILY##Target(TM);
#include "targets.def"
  return nullptr;
}

fpchain::Target::Target(TargetMachine &TM) : TM(TM) {}
fpchain::Target::~Target() = default;

void fpchain::Target::describe(const FrameAnalysis &Frame) {
  writeUnwindInfo(Frame, StockDirectives::Corrected);
}

bool fpchain::Target::changesConventionOf(const Function &F) const {
  return changesConvention(F.getCallingConv(), F.getAttributes(), F);
}

bool fpchain::Target::changesConventionOf(const CallBase &Call) const {
  const Function &In = *Call.getFunction();
  const Function *Callee = Call.getCalledFunction();
  return changesConvention(Call.getCallingConv(), Call.getAttributes(), In) ||
         (Callee && changesConvention(Call.getCallingConv(),
                                      Callee->getAttributes(), In));
}

void fpchain::markModified(MachineFunction &MF, MCRegister Reg) {
  MachineRegisterInfo &MRI = MF.getRegInfo();
  SmallVector<uint32_t, 32> Preserved(
      MachineOperand::getRegMaskSize(MRI.getTargetRegisterInfo()->getNumRegs()),
      ~0U);
  Preserved[Reg.id() / 32] &= ~(1U << Reg.id() % 32);
  MRI.addPhysRegsUsedFromRegMask(Preserved.data());
}

void fpchain::undoShrinkWrapping(MachineFunction &MF) {
  MachineFrameInfo &MFI = MF.getFrameInfo();
  if (!compat::isShrinkWrapped(MFI))
    return;
  compat::clearShrinkWrapping(MFI);
  remark(MF.getFunction(), "ShrinkWrap",
         "not shrink-wrapped, so that every path has a record");
}

bool fpchain::guaranteesTailCalls(CallingConv::ID Convention,
                                  const TargetMachine &TM) {
  switch (Convention) {
  case CallingConv::Tail:
  case CallingConv::SwiftTail:
    return true;
  case CallingConv::Fast:
  case CallingConv::GHC:
  case CallingConv::HiPE:
  case CallingConv::X86_RegCall:
    return TM.Options.GuaranteedTailCallOpt;
  default:
    return false;
  }
}

int fpchain::poppedByCallee(const MachineInstr &MI) {
  const TargetInstrInfo &TII = *MI.getMF()->getSubtarget().getInstrInfo();
  if (MI.getOpcode() != TII.getCallFrameDestroyOpcode())
    return 0;
  // ARM has -1 where the caller pops.
  return std::max(static_cast<int>(MI.getOperand(1).getImm()), 0);
}

bool fpchain::preserveAcross(MachineInstr &Call, MCRegister Reg) {
  MachineFunction &MF = *Call.getMF();
  const TargetRegisterInfo &TRI = *MF.getSubtarget().getRegisterInfo();
  for (MachineOperand &MO : Call.operands()) {
    if (!MO.isRegMask() || !MO.clobbersPhysReg(Reg))
      continue;
    uint32_t *Mask = MF.allocateRegMask();
    std::copy_n(MO.getRegMask(),
                MachineOperand::getRegMaskSize(TRI.getNumRegs()), Mask);
    for (MCPhysReg Part : TRI.subregs_inclusive(Reg))
      Mask[Part / 32] |= 1U << Part % 32;
    MO.setRegMask(Mask);
    return true;
  }
  return false;
}

bool fpchain::hasCall(const Function &F,
                      function_ref<bool(const CallBase &)> Matches) {
  return any_of(instructions(F), [&](const Instruction &I) {
    const auto *Call = dyn_cast<CallBase>(&I);
    return Call && Matches(*Call);
  });
}

bool fpchain::usesConvention(const Function &F,
                             function_ref<bool(CallingConv::ID)> Matches) {
  return Matches(F.getCallingConv()) || hasCall(F, [&](const CallBase &Call) {
           return Matches(Call.getCallingConv());
         });
}
