// LLVM reserves x86's frame register only in a function that has a record. So
// every function claims to have one while its registers are allocated. The set
// of reserved registers is not computed again after that.
#include "Compat/Compat.h"

using namespace llvm;
using namespace fpchain;

static constexpr StringLiteral Claimed = "frame-pointer";
static constexpr StringLiteral Wanted = "fpchain-frame-pointer";

void compat::claimRecord(MachineFunction &MF) {
  if (!inLLVM(21, 21))
    return;
  Function &F = MF.getFunction();
  F.addFnAttr(Wanted, F.getFnAttribute(Claimed).getValueAsString());
  F.addFnAttr(Claimed, "all");
  MF.getRegInfo().freezeReservedRegs();
}

void compat::withdrawClaim(Function &F) {
  if (!F.hasFnAttribute(Wanted))
    return;
  F.addFnAttr(Claimed, F.getFnAttribute(Wanted).getValueAsString());
  F.removeFnAttr(Wanted);
}
