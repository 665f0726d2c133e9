// LLVM's own frame lowering makes good records. Where it declines to, this
// changes what it is told about the function for as long as it is looking.
#include "AArch64/Passes.h"
#include "Diagnostics.h"
#include "Policy.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::aarch64;

void RecordPlanner::beforeLayout(MachineFunction &MF, TargetMachine &TM) {
  Function &F = MF.getFunction();
  // A path that skips the epilogue would not pop the stack arguments.
  bool Pops = guaranteesTailCalls(F.getCallingConv(), TM) &&
              MF.getFrameInfo().getNumFixedObjects();
  if (framesOf(F) == Frames::All || Pops)
    undoShrinkWrapping(MF);
  // Swift tags the saved x29 with bit 60, which ends a plain walk.
  SwiftTag = std::exchange(TM.Options.SwiftAsyncFramePointer,
                           SwiftAsyncFramePointerMode::Never);
  if (F.getAttributes().hasAttrSomewhere(Attribute::SwiftAsync))
    remark(F, "SwiftAsync", "its record is not tagged as an async frame");
  // Under minsize the unwind tables are right only at calls, and the prologue
  // may become a call to a shared helper.
  HadMinSize = F.hasMinSize();
  if (HadMinSize)
    F.removeFnAttr(Attribute::MinSize);
}

void RecordPlanner::afterLayout(MachineFunction &MF, TargetMachine &TM) const {
  TM.Options.SwiftAsyncFramePointer = SwiftTag;
  if (HadMinSize)
    MF.getFunction().addFnAttr(Attribute::MinSize);
}
