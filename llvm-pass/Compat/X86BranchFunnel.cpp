// With retpolines, whole-program devirtualization makes functions that compare
// a vtable and jump. Those jumps get no epilogue, so there can be no prologue.
#include "Compat/Compat.h"

#include "llvm/IR/InstrTypes.h"

using namespace llvm;
using namespace fpchain;

void compat::unlinkBranchFunnel(Function &F) {
  if (inLLVM(21, 22) && hasCall(F, [](const CallBase &Call) {
        return Call.getIntrinsicID() == Intrinsic::icall_branch_funnel;
      }))
    weaken(F, Frames::Calls, "a branch funnel has no epilogue");
}
