// Places a target's hooks among the passes of the stock code generator.
#include "Pipeline.h"
#include "CodeTable.h"
#include "InlineAsm.h"
#include "Policy.h"
#include "Prepare.h"
#include "Target.h"
#include "Tripwire.h"
#include "X86/Opt/Optimize.h"

#include "llvm/CodeGen/AsmPrinter.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/LegacyPassManagers.h"
#include "llvm/IR/Module.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"

using namespace llvm;
using namespace fpchain;

using SharedTarget = std::shared_ptr<fpchain::Target>;

static bool isCompiled(const Function &F) {
  return framesOf(F) != Frames::Off && !F.hasFnAttribute(Attribute::Naked);
}

namespace {
/// Works during initialization, because the printer decides in its own, from
/// the functions' attributes, whether the module gets an .eh_frame.
class PrepareModule : public ImmutablePass {
public:
  static inline char ID;
  PrepareModule(SharedTarget T, const Triple &TT)
      : ImmutablePass(ID), T(std::move(T)), TT(TT) {}
  StringRef getPassName() const override { return "fpchain: prepare module"; }

  bool doInitialization(Module &M) override {
    removeTripwire(M);
    if (!stampPolicy(M))
      return true;
    if (T)
      prepareModule(M, *T);
    else if (any_of(M, isCompiled))
      M.getContext().emitError("fpchain: unsupported target '" + TT.str() +
                               "'; it supports x86-64 and i386 (ELF), AArch64, "
                               "and ARM and Thumb outside Windows");
    return true;
  }

private:
  SharedTarget T;
  Triple TT;
};

class BeforeSelection : public FunctionPass {
public:
  static inline char ID;
  explicit BeforeSelection(SharedTarget T)
      : FunctionPass(ID), T(std::move(T)) {}
  StringRef getPassName() const override { return "fpchain: before selection"; }

  bool runOnFunction(Function &F) override {
    // The code generator makes functions too.
    if (!isStamped(F))
      stampPolicy(F);
    if (framesOf(F) == Frames::Off)
      return false;
    Asm.check(F, *T);
    if (isCompiled(F)) {
      prepareFunction(F, *T);
      T->beforeSelection(F);
    }
    return true;
  }

private:
  SharedTarget T;
  InlineAsmChecker Asm;
};

using Hook = void (fpchain::Target::*)(MachineFunction &);

template <Hook Run> class Stage : public MachineFunctionPass {
public:
  static inline char ID;
  Stage(SharedTarget T, StringRef Name)
      : MachineFunctionPass(ID), T(std::move(T)), Name(Name) {}
  StringRef getPassName() const override { return Name; }

  bool runOnMachineFunction(MachineFunction &MF) override {
    if (!isCompiled(MF.getFunction()))
      return false;
    (*T.*Run)(MF);
    return true;
  }

protected:
  SharedTarget T;
  StringRef Name;
};

class Finish : public Stage<&fpchain::Target::finish> {
public:
  using Stage::Stage;

  /// No callback is given the printer, but it shares this pass's manager.
  bool doInitialization(Module &M) override {
    auto &Manager =
        static_cast<FPPassManager &>(getResolver()->getPMDataManager());
    for (unsigned I = Manager.getNumContainedPasses(); I--;) {
      FunctionPass *P = Manager.getContainedPass(I);
      const PassInfo *Info = lookupPassInfo(P->getPassID());
      if (Info && Info->getPassArgument().ends_with("-asm-printer")) {
        auto &Printer = *static_cast<AsmPrinter *>(P);
        emitCodeTable(Printer, *T);
        T->attach(Printer);
        break;
      }
    }
    return Stage::doInitialization(M);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    const Function &F = MF.getFunction();
    if (framesOf(F) == Frames::Off || isCompiled(F))
      return Stage::runOnMachineFunction(MF);
    T->finishNaked(MF);
    return true;
  }
};
} // namespace

static AnalysisID passNamed(StringRef Name) {
  if (const PassInfo *Info = Pass::lookupPassInfo(Name))
    return Info->getTypeInfo();
  reportFatalUsageError("fpchain: this LLVM has no pass named " + Name);
}

static void addPasses(TargetMachine &TM, PassManagerBase &PM,
                      TargetPassConfig *Config) {
  SharedTarget T = createTarget(TM);
  PM.add(new PrepareModule(T, TM.getTargetTriple()));
  if (!T)
    return;
  using fpchain::Target;
  // The stack protector comes next, and selection needs its analysis intact.
  Config->insertPass(passNamed("safe-stack"), new BeforeSelection(T));
  Config->insertPass(&FinalizeISelID, new Stage<&Target::afterSelection>(
                                          T, "fpchain: after selection"));
  Config->insertPass(
      TM.getOptLevel() == CodeGenOptLevel::None ? &FixupStatepointCallerSavedID
                                                : &ShrinkWrapID,
      new Stage<&Target::beforeLayout>(T, "fpchain: before frame layout"));
  Config->insertPass(
      &PrologEpilogCodeInserterID,
      new Stage<&Target::afterLayout>(T, "fpchain: after frame layout"));
  if (!T->latePass().empty())
    Config->insertPass(passNamed(T->latePass()),
                       new Stage<&Target::late>(T, "fpchain: late"));
  Config->insertPass(passNamed(T->lastPass()),
                     new Finish(T, "fpchain: verify"));
  if (TM.getTargetTriple().isX86())
    x86::addOptimizerPasses(*Config);
}

void fpchain::registerCodeGenPasses() {
  x86::initializeOptimizerPasses(*PassRegistry::getPassRegistry());
  static RegisterTargetPassConfigCallback Registration(addPasses);
}
