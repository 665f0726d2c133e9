// In a convention that guarantees tail calls, LLVM lowers a musttail call as if
// its stack arguments were in place already. A `tail` call is lowered correctly
// and is as guaranteed there, which is confirmed after selection.
#include "Compat/Compat.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace fpchain;

static constexpr StringLiteral WasMustTail = "fpchain-musttail";

void compat::mendMustTailCalls(Function &F, const TargetMachine &TM) {
  if (!inLLVM(21, 22))
    return;
  auto HasMustTail = [](const BasicBlock &BB) {
    return BB.getTerminatingMustTailCall() != nullptr;
  };
  if (!guaranteesTailCalls(F.getCallingConv(), TM) || F.isVarArg() ||
      none_of(F, HasMustTail))
    return;
  // The attribute spares musttail calls only, so it is applied here.
  bool Disabled = F.getFnAttribute("disable-tail-calls").getValueAsBool();
  F.removeFnAttr("disable-tail-calls");
  for (Instruction &Inst : instructions(F)) {
    auto *Call = dyn_cast<CallInst>(&Inst);
    if (Call && Call->isMustTailCall()) {
      Call->setTailCallKind(CallInst::TCK_Tail);
      Call->addFnAttr(Attribute::get(F.getContext(), WasMustTail));
    } else if (Call && Disabled) {
      Call->setTailCallKind(CallInst::TCK_NoTail);
    }
  }
}

void compat::checkMustTailCalls(const MachineFunction &MF) {
  for (const MachineBasicBlock &MBB : MF)
    if (MBB.isReturnBlock() && !MBB.back().isCall() && MBB.getBasicBlock())
      for (const Instruction &Inst : *MBB.getBasicBlock())
        if (const auto *Call = dyn_cast<CallInst>(&Inst);
            Call && Call->hasFnAttr(WasMustTail))
          refuse(MF.getFunction(), Call->getDebugLoc(),
                 "has a musttail call that LLVM cannot lower correctly");
}
