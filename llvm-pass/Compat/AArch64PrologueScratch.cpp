// A prologue realigns and probes the stack through x9, and does not save it,
// though preserve_most and its like promise the caller that register.
#include "Compat/Compat.h"

#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

using namespace llvm;
using namespace fpchain;

void compat::savePrologueScratch(MachineFunction &MF) {
  const MachineFrameInfo &MFI = MF.getFrameInfo();
  if (inLLVM(21, 22) &&
      (MF.getSubtarget().getRegisterInfo()->shouldRealignStack(MF) ||
       (MF.getFunction().hasFnAttribute("probe-stack") &&
        MFI.hasStackObjects())))
    markModified(MF, registerNamed(MF.getTarget(), "X9"));
}
