// The part of the passes' interface that embedders can rely on.
#include "Pipeline.h"
#include "Policy.h"
#include "fpchain/llvm.h"

#include "llvm/IR/Module.h"

void fpchain::enableCodeGen() { registerCodeGenPasses(); }

void fpchain::addToPipelines(llvm::PassBuilder &Builder) {
  registerPassBuilderCallbacks(Builder);
}

void fpchain::setFrames(llvm::Module &M, fpchain_frames Mode) {
  constexpr llvm::StringLiteral Attribute = "fpchain-frames";
  for (llvm::Function &F : M)
    if (!F.isDeclaration() && !F.hasFnAttribute(Attribute))
      F.addFnAttr(Attribute, nameOf(static_cast<Frames>(Mode)));
}
