#include "Diagnostics.h"

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/Support/Debug.h"

#define DEBUG_TYPE "fpchain"

using namespace llvm;

void fpchain::refuse(const Function &F, const Twine &Message) {
  refuse(F, DebugLoc(), Message);
}

void fpchain::refuse(const Function &F, const DebugLoc &Where,
                     const Twine &Message) {
  F.getContext().diagnose(DiagnosticInfoUnsupported(
      F, "fpchain: function '" + demangle(F.getName()) + "' " + Message,
      Where ? DiagnosticLocation(Where)
            : DiagnosticLocation(F.getSubprogram())));
}

void fpchain::refuse(const MachineInstr &MI, const Twine &Message) {
  DebugLoc Where;
  bool Reached = false;
  for (const MachineInstr &Other : MI.getParent()->instrs()) {
    Reached |= &Other == &MI;
    if (Other.getDebugLoc() && Other.getDebugLoc().getLine())
      Where = Other.getDebugLoc();
    if (Reached && Where)
      break;
  }
  refuse(MI.getMF()->getFunction(), Where, Message);
}

void fpchain::reportBrokenChain(const MachineInstr &MI, const Twine &Problem) {
  std::string Text;
  raw_string_ostream OS(Text);
  MI.print(OS, /*IsStandalone=*/true, /*SkipOpers=*/false,
           /*SkipDebugLoc=*/true, /*AddNewLine=*/false);
  refuse(MI, "breaks the frame chain: " + Problem + ": " + Text);
}

void fpchain::remark(const Function &F, StringRef Name, const Twine &Message) {
  LLVM_DEBUG(dbgs() << F.getName() << ": " << Message << '\n');
  LLVMContext &Context = F.getContext();
  if (!Context.getLLVMRemarkStreamer() &&
      !Context.getDiagHandlerPtr()->isPassedOptRemarkEnabled("fpchain"))
    return;
  OptimizationRemark Remark("fpchain", Name, &F);
  Remark << DiagnosticInfoOptimizationBase::Argument("Function", &F) << ": "
         << Message.str();
  Context.diagnose(Remark);
}
