#include "Prepare.h"
#include "Compat/Compat.h"
#include "InlineAsm.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace fpchain;

static bool usesChangedConvention(const Function &F, const fpchain::Target &T) {
  return T.changesConventionOf(F) || hasCall(F, [&](const CallBase &Call) {
           return T.changesConventionOf(Call);
         });
}

/// LTO can join units that the link check would have kept apart.
static void checkCallers(const Function &Callee) {
  bool CalleeIsOff = framesOf(Callee) == Frames::Off;
  for (const Use &U : Callee.uses()) {
    const auto *Call = dyn_cast<CallBase>(U.getUser());
    if (Call && Call->isCallee(&U) &&
        (framesOf(*Call->getFunction()) == Frames::Off) != CalleeIsOff)
      refuse(*Call->getFunction(), Call->getDebugLoc(),
             "calls '" + Callee.getName() +
                 "' in a calling convention that fpchain changes, but one of "
                 "them is compiled with --frames=off");
  }
}

void fpchain::prepareModule(Module &M, Target &T) {
  for (Function &F : M)
    if (optsOut(F) && usesChangedConvention(F, T))
      strengthen(F, Frames::Reserve,
                 "it shares a changed calling convention with its unit");
  for (const Function &F : M)
    if (!F.isDeclaration() && T.changesConventionOf(F))
      checkCallers(F);
  compat::keepSavesUnderIPRA(M, T.TM);
  checkModuleAsm(M, T);
  T.prepareModule(M);
}

void fpchain::hideInRegister(Use &Pointer) {
  Type *T = Pointer->getType();
  auto *Identity = InlineAsm::get(FunctionType::get(T, T, false), "", "=r,0",
                                  /*hasSideEffects=*/true);
  Pointer = IRBuilder<>(cast<Instruction>(Pointer.getUser()))
                .CreateCall(Identity, Pointer.get());
}

/// By any of the names that -pg gives it.
static bool isMcount(StringRef Name) {
  return is_contained({"mcount", "gnu_mcount_nc", "llvm.arm.gnu.eabi.mcount"},
                      Name.ltrim("\1_."));
}

static bool usesFrameRegister(const CallBase &Call, const fpchain::Target &T) {
  if (!is_contained({Intrinsic::read_register,
                     Intrinsic::read_volatile_register,
                     Intrinsic::write_register},
                    Call.getIntrinsicID()))
    return false;
  const auto *Names =
      cast<MDNode>(cast<MetadataAsValue>(Call.getArgOperand(0))->getMetadata());
  return T.namesFrameRegister(
      cast<MDString>(Names->getOperand(0))->getString().rtrim('\0'),
      T.layout(Call.getFunction()));
}

void fpchain::prepareFunction(Function &F, const Target &T) {
  if (any_of(instructions(F), IsaPred<FuncletPadInst>))
    return refuse(F, "has funclets, which are for Windows' exceptions");
  bool Invokes = false;
  for (Instruction &I : instructions(F)) {
    auto *Call = dyn_cast<CallBase>(&I);
    if (!Call)
      continue;
    if (Call->getIntrinsicID() == Intrinsic::eh_sjlj_longjmp) {
      // The jump loads the frame register first, and would go on to address a
      // local buffer through it.
      if (!isa<Constant>(Call->getArgOperand(0)))
        hideInRegister(Call->getArgOperandUse(0));
      strengthen(F, Frames::All, "it switches frames");
    }
    // Without a record LLVM aborts, even on a write that the verifier refuses.
    if (usesFrameRegister(*Call, T))
      strengthen(F, Frames::All,
                 Call->getType()->isVoidTy() ? "it writes the frame register"
                                             : "it reads the frame register");
    if (isMcount(Call->getCalledOperand()->getName()))
      strengthen(F, Frames::Calls, "mcount reads its record");
    if (!guaranteesTailCalls(Call->getCallingConv(), T.TM))
      continue;
    strengthen(F, Frames::Calls,
               "a callee may move the stack pointer, from which its frame "
               "could then not be found");
    Invokes |= isa<InvokeInst>(Call);
  }
  if (Invokes)
    compat::restoreStackPointerInPads(F);
}
