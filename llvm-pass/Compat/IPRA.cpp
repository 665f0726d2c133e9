// Interprocedural register allocation replaces a call's mask with what the
// callee was seen to write. On x86 that includes a frame register which the
// callee restores. It also lets a local function save no register at all, which
// would be true of the frame register in one that opts out.
#include "Compat/Compat.h"

#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace fpchain;

/// LLVM spares only a function that it knows not to recurse.
void compat::keepSavesUnderIPRA(Module &M, const TargetMachine &TM) {
  if (!inLLVM(21, 22) || !TM.Options.EnableIPRA)
    return;
  auto IsCompiled = [](const User *U) {
    const auto *Call = dyn_cast<CallBase>(U);
    return Call && framesOf(*Call->getFunction()) != Frames::Off;
  };
  for (Function &F : M)
    if (F.hasLocalLinkage() && framesOf(F) == Frames::Off &&
        any_of(F.users(), IsCompiled))
      F.removeFnAttr(Attribute::NoRecurse);
}

void compat::preserveUnderIPRA(MachineFunction &MF, MCRegister FP) {
  if (!inLLVM(21, 22) || !MF.getTarget().Options.EnableIPRA)
    return;
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB)
      if (MI.isCall())
        preserveAcross(MI, FP);
}
