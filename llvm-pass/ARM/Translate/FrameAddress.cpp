// The intrinsics that read the chain. LLVM would follow [fp] and [fp+4]. This
// leaves it only its own frame pointer to supply, which stays where the
// caller's is saved.
#include "ARM/Passes.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::arm;

void arm::lowerFrameAddresses(Function &F, fpchain_layout Layout) {
  fpchain_layout_info Record = fpchain_describe_layout(Layout);
  if (Record.previous_fp_offset == 0)
    return;
  // In case the same IR is given to a code generator again.
  constexpr StringLiteral Lowered = "fpchain.stock-frame";
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Call = dyn_cast<IntrinsicInst>(&I);
    if (!Call || (Call->getIntrinsicID() != Intrinsic::frameaddress &&
                  Call->getIntrinsicID() != Intrinsic::returnaddress))
      continue;
    bool WantsFrame = Call->getIntrinsicID() == Intrinsic::frameaddress;
    uint64_t Depth = cast<ConstantInt>(Call->getArgOperand(0))->getZExtValue();
    if ((!WantsFrame && Depth == 0) || Call->hasMetadata(Lowered))
      continue;

    IRBuilder<> Builder(Call);
    Type *Pointer = Call->getType();
    auto Offset = [&](Value *Base, int Bytes) {
      return Builder.CreatePtrAdd(
          Base, ConstantInt::getSigned(Builder.getInt32Ty(), Bytes));
    };
    CallInst *Stock = Builder.CreateIntrinsic(Intrinsic::frameaddress, Pointer,
                                              Builder.getInt32(0));
    Stock->setMetadata(Lowered, MDNode::get(F.getContext(), {}));
    Value *Result = Offset(Stock, -Record.previous_fp_offset);
    while (Depth--)
      Result = Builder.CreateLoad(Pointer,
                                  Offset(Result, Record.previous_fp_offset));
    if (!WantsFrame)
      Result = Builder.CreateLoad(Pointer,
                                  Offset(Result, Record.return_address_offset));
    Call->replaceAllUsesWith(Result);
    Call->eraseFromParent();
  }
}
