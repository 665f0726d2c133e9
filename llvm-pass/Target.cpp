#include "Target.h"
#include "Diagnostics.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

std::unique_ptr<fpchain::Target> fpchain::createTarget(TargetMachine &TM) {
  switch (TM.getTargetTriple().getArch()) {
  case Triple::x86:
  case Triple::x86_64:
    return createX86Target(TM);
  case Triple::aarch64:
    return createAArch64Target(TM);
  case Triple::arm:
  case Triple::armeb:
  case Triple::thumb:
  case Triple::thumbeb:
    return createARMTarget(TM);
  default:
    return nullptr;
  }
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

void fpchain::undoShrinkWrapping(MachineFunction &MF) {
  MachineFrameInfo &MFI = MF.getFrameInfo();
  if (MFI.getSavePoints().empty())
    return;
  MFI.clearSavePoints();
  MFI.clearRestorePoints();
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
