// After a loop that probes a scalable area, LLVM's directives for a frame with
// no record are invalid. Those that go by x29 are right.
#include "Compat/Compat.h"

using namespace llvm;
using namespace fpchain;

void compat::linkBeforeScalableProbes(MachineFunction &MF) {
  Function &F = MF.getFunction();
  if (!inLLVM(21, 22) || !F.hasFnAttribute("probe-stack"))
    return;
  // A function that takes or returns such a vector saves others.
  bool Saves = F.getCallingConv() == CallingConv::AArch64_SVE_VectorCall ||
               any_of(F.getFunctionType()->subtypes(),
                      [](const Type *T) { return T->isScalableTy(); });
  if (Saves || hasScalableObjects(MF.getFrameInfo()))
    strengthen(F, Frames::All, "it probes the stack for scalable vectors");
}
