#include "Tripwire.h"

#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

// The dot keeps it out of the export lists that libtool makes from nm.
static constexpr StringLiteral Name = "fpchain.tripwire";

void fpchain::addTripwire(Module &M) {
  if (M.getFunction(Name))
    return;
  LLVMContext &Context = M.getContext();
  // Not local: that would stop ThinLTO from importing functions with asm.
  Function *F =
      Function::Create(FunctionType::get(Type::getVoidTy(Context), false),
                       GlobalValue::LinkOnceODRLinkage, Name, M);
  F->setVisibility(GlobalValue::HiddenVisibility);
  F->addFnAttr(Attribute::NoInline);
  F->addFnAttr(Attribute::OptimizeNone);
  F->addFnAttr("dontcall-warn",
               "this link runs without the fpchain plugin, so frame pointers "
               "are not guaranteed; link with fpchain-cc");
  BasicBlock *Body = BasicBlock::Create(Context, "", F);
  CallInst::Create(F, "", Body);
  ReturnInst::Create(Context, Body);
  appendToCompilerUsed(M, F);
}

void fpchain::removeTripwire(Module &M) {
  Function *F = M.getFunction(Name);
  if (!F)
    return;
  removeFromUsedLists(M, [F](Constant *C) { return C == F; });
  F->deleteBody();
  F->removeDeadConstantUsers();
  if (F->use_empty())
    F->eraseFromParent();
}
