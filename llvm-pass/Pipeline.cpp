// Places a target's hooks among the passes of the stock code generator.
#include "Pipeline.h"
#include "Frame/Analysis.h"
#include "Frame/CodeTable.h"
#include "InlineAsm.h"
#include "Names.h"
#include "Policy.h"
#include "Prepare.h"
#include "Target.h"
#include "Tripwire.h"

#include "llvm/CodeGen/AsmPrinter.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/LegacyPassManagers.h"
#include "llvm/IR/Module.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Debug.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"

using namespace llvm;
using namespace fpchain;

#ifndef NDEBUG
// A release build of LLVM has LLVM_DEBUG's switch, but not the option for it.
static cl::opt<bool, true> DebugOption("fpchain-debug", cl::Hidden,
                                       cl::desc("Print what the passes find"),
                                       cl::location(DebugFlag));
#endif

namespace {
/// Owns the target, for all the other passes. It works during initialization,
/// because the printer decides in its own, from the functions' attributes,
/// whether the module gets an .eh_frame.
class PrepareModule : public ImmutablePass {
public:
  static inline char ID;
  explicit PrepareModule(std::unique_ptr<fpchain::Target> T = nullptr)
      : ImmutablePass(ID), T(std::move(T)) {}

  bool doInitialization(Module &M) override {
    auto *Config = getAnalysisIfAvailable<TargetPassConfig>();
    if (!Config)
      return false;
    auto &TM = Config->getTM<TargetMachine>();
    // Under -run-pass, nothing has called addPasses.
    if (!T)
      T = createTarget(TM);
    removeTripwire(M);
    if (!stampPolicy(M))
      return true;
    if (T)
      prepareModule(M, *T);
    else if (any_of(M, isCompiled))
      M.getContext().emitError(
          "fpchain: unsupported target '" + TM.getTargetTriple().str() +
          "'; it supports x86-64 and i386 (ELF), and little-endian AArch64, "
          "ARM and Thumb outside Windows");
    return true;
  }

  std::unique_ptr<fpchain::Target> T;
};

template <typename Base> class WithTarget : public Base {
protected:
  explicit WithTarget(char &ID) : Base(ID) {}
  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.addRequired<PrepareModule>();
    Base::getAnalysisUsage(Usage);
  }
  /// Null if it is not supported.
  fpchain::Target *target() const {
    return this->template getAnalysisIfAvailable<PrepareModule>()->T.get();
  }
};

class BeforeSelection : public WithTarget<FunctionPass> {
public:
  static inline char ID;
  BeforeSelection() : WithTarget(ID) {}

  bool runOnFunction(Function &F) override {
    // The code generator makes functions too.
    if (!isStamped(F))
      stampPolicy(F);
    fpchain::Target *T = target();
    if (!T || framesOf(F) == Frames::Off)
      return false;
    Asm.check(F, *T);
    if (isCompiled(F)) {
      prepareFunction(F, *T);
      T->beforeSelection(F);
    }
    return true;
  }

private:
  InlineAsmChecker Asm;
};

template <void (fpchain::Target::*Hook)(MachineFunction &)>
class Stage : public WithTarget<MachineFunctionPass> {
public:
  static inline char ID;
  Stage() : WithTarget(ID) {}

  bool runOnMachineFunction(MachineFunction &MF) override {
    fpchain::Target *T = target();
    if (!T || !isCompiled(MF.getFunction()))
      return false;
    (T->*Hook)(MF);
    return true;
  }
};
using AfterSelection = Stage<&fpchain::Target::afterSelection>;
using BeforeLayout = Stage<&fpchain::Target::beforeLayout>;
using AfterLayout = Stage<&fpchain::Target::afterLayout>;
using Late = Stage<&fpchain::Target::late>;

class Verify : public WithTarget<MachineFunctionPass> {
public:
  static inline char ID;
  Verify() : WithTarget(ID) {}

  /// No callback is given the printer, but it shares this pass's manager.
  bool doInitialization(Module &M) override {
    auto &Manager =
        static_cast<FPPassManager &>(getResolver()->getPMDataManager());
    for (unsigned I = Manager.getNumContainedPasses(); I--;) {
      FunctionPass *P = Manager.getContainedPass(I);
      const PassInfo *Info = lookupPassInfo(P->getPassID());
      if (Info && Info->getPassArgument().ends_with("-asm-printer")) {
        auto &Printer = *static_cast<AsmPrinter *>(P);
        emitCodeTable(Printer, *target());
        target()->attach(Printer);
        break;
      }
    }
    return MachineFunctionPass::doInitialization(M);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    const Function &F = MF.getFunction();
    fpchain::Target *T = target();
    if (!T || framesOf(F) == Frames::Off)
      return false;
    if (!isCompiled(F)) {
      T->finishNaked(MF);
      return true;
    }
    if (FrameAnalysis Frame(MF, T->decoderFor(MF), T->layout(&F));
        verify(Frame))
      T->describe(Frame);
    T->finish(MF);
    return true;
  }
};

RegisterPass<PrepareModule> PrepareModuleInfo("fpchain-module",
                                              "fpchain: prepare module");
RegisterPass<BeforeSelection> BeforeSelectionInfo("fpchain-before-isel",
                                                  "fpchain: before selection");
RegisterPass<AfterSelection> AfterSelectionInfo("fpchain-after-isel",
                                                "fpchain: after selection");
RegisterPass<BeforeLayout> BeforeLayoutInfo("fpchain-before-layout",
                                            "fpchain: before frame layout");
RegisterPass<AfterLayout> AfterLayoutInfo("fpchain-after-layout",
                                          "fpchain: after frame layout");
RegisterPass<Late> LateInfo("fpchain-late", "fpchain: late");
RegisterPass<Verify> VerifyInfo("fpchain-verify", "fpchain: verify");
} // namespace

static void addPasses(TargetMachine &TM, PassManagerBase &PM,
                      TargetPassConfig *Config) {
  auto *Module = new PrepareModule(createTarget(TM));
  PM.add(Module);
  fpchain::Target *T = Module->T.get();
  if (!T)
    return;
  // The stack protector comes next, and selection needs its analysis intact.
  Config->insertPass(passNamed("safe-stack"), &BeforeSelection::ID);
  Config->insertPass(&FinalizeISelID, &AfterSelection::ID);
  Config->insertPass(TM.getOptLevel() == CodeGenOptLevel::None
                         ? &FixupStatepointCallerSavedID
                         : &ShrinkWrapID,
                     &BeforeLayout::ID);
  Config->insertPass(&PrologEpilogCodeInserterID, &AfterLayout::ID);
  if (!T->latePass().empty())
    Config->insertPass(passNamed(T->latePass()), &Late::ID);
  Config->insertPass(passNamed(T->lastPass()), &Verify::ID);
  T->addPasses(*Config);
}

void fpchain::registerCodeGenPasses() {
  static RegisterTargetPassConfigCallback Registration(addPasses);
}
