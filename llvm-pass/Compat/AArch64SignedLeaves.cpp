// With pac-ret+leaf, LLVM signs at the entry even if the prologue lies
// elsewhere. After the return of a path that has no frame, its table then says
// that the return address is not signed, and an unwinder crashes.
#include "AArch64/Opt/Outliner.h"
#include "Compat/Compat.h"

using namespace llvm;
using namespace fpchain;

void compat::keepPrologueBySignature(MachineFunction &MF) {
  if (inLLVM(21, 22) && aarch64::signsLeaves(MF.getFunction()))
    undoShrinkWrapping(MF);
}
