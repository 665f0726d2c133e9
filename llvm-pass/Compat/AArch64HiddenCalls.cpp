// A TLS descriptor, a sanitizer's check and some SME support routines are calls
// and write x30, but LLVM would still take the function for a leaf.
#include "AArch64/ISA.h"
#include "Compat/Compat.h"

using namespace llvm;
using namespace fpchain;

/// That call appears after frame layout, and LLVM forgets to save x30 for it.
void compat::linkForLazySaves(Function &F) {
  if (inLLVM(21, 22) && (F.hasFnAttribute("aarch64_new_za") ||
                         F.hasFnAttribute("aarch64_new_zt0")))
    strengthen(F, Frames::All, "it may call to save its caller's SME state");
}

void compat::countHiddenCalls(MachineFunction &MF, const aarch64::ISA &I) {
  if (!inLLVM(21, 22) || MF.getFrameInfo().hasCalls())
    return;
  for (const MachineBasicBlock &MBB : MF)
    for (const MachineInstr &MI : MBB)
      if (MI.getDesc().hasImplicitDefOfPhysReg(I.LR) && !MI.isReturn())
        return MF.getFrameInfo().setHasCalls(true);
}
