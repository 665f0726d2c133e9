// The optimizer's passes, and their places among the code generator's.
#include "X86/Opt/Optimize.h"
#include "Diagnostics.h"
#include "Opt/Check/Trace.h"
#include "Opt/DebugInfo.h"
#include "Policy.h"
#include "X86/Opt/Choose.h"
#include "X86/Opt/Frame.h"
#include "X86/Opt/StackModel.h"
#include "X86/Opt/TailCallTargets.h"

#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Function.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"
#include "llvm/Support/Debug.h"
#include "llvm/Target/TargetMachine.h"

#define DEBUG_TYPE "fpchain-x86-optimize"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::x86;

/// Marks a chosen function, and after layout one whose frame was rearranged.
/// Unlike a pass's own state, it survives in a MIR file.
static constexpr StringLiteral ChosenAttribute = "fpchain-rearranged";

static bool isChosen(const MachineFunction &MF) {
  return MF.getFunction().hasFnAttribute(ChosenAttribute);
}

namespace {
struct LoadTailCallTargets {
  static constexpr StringLiteral Argument = "fpchain-x86-tail-call-targets",
                                 Name = "fpchain: load tail calls' targets";
  static constexpr bool ChangesFlow = false;
  ISA I;

  explicit LoadTailCallTargets(const TargetMachine &TM) : I(TM) {}
  bool run(MachineFunction &MF) const { return loadTailCallTargets(MF, I); }
};

struct ChooseFrames {
  static constexpr StringLiteral Argument = "fpchain-x86-choose-frames",
                                 Name = "fpchain: choose frames to rearrange";
  static constexpr bool ChangesFlow = false;

  explicit ChooseFrames(const TargetMachine &) {}
  static bool run(MachineFunction &MF) {
    if (chooseFunction(MF))
      MF.getFunction().addFnAttr(ChosenAttribute);
    else
      MF.getFunction().removeFnAttr(ChosenAttribute);
    return true;
  }
};

struct PlaceFrames {
  static constexpr StringLiteral Argument = "fpchain-x86-place-frames",
                                 Name = "fpchain: rearrange frames";
  static constexpr bool ChangesFlow = true;
  Machine X86;

  explicit PlaceFrames(const TargetMachine &TM) : X86(ISA(TM)) {}
  bool run(MachineFunction &MF) const {
    if (!isChosen(MF))
      return false;
    Frame F(MF, X86);
    if (!F.remove()) {
      LLVM_DEBUG(dbgs() << MF.getName() << ": the frame is not plain\n");
      MF.getFunction().removeFnAttr(ChosenAttribute);
      return false;
    }
    opt::placeFrame(MF, F, framesOf(MF.getFunction()) == Frames::All, X86);
    if (F.UsesLeave)
      remark(MF.getFunction(), "Leave",
             "leave frees the frame and unlinks the record in one instruction");
    return true;
  }
};

struct FollowInDebugInfo {
  static constexpr StringLiteral Argument = "fpchain-x86-debug-info",
                                 Name = "fpchain: mend debug information";
  static constexpr bool ChangesFlow = false;
  std::unique_ptr<check::StackModel> Model;

  explicit FollowInDebugInfo(const TargetMachine &TM)
      : Model(createStackModel(TM)) {}
  bool run(MachineFunction &MF) const {
    const DISubprogram *Source = MF.getFunction().getSubprogram();
    if (!Source || !isChosen(MF) ||
        Source->getUnit()->getEmissionKind() != DICompileUnit::FullDebug)
      return false;
    opt::relocateVariables(MF, *Model);
    opt::separateCopies(MF);
    return true;
  }
};

struct FinalCheck {
  static constexpr StringLiteral Argument = "fpchain-x86-final-check",
                                 Name = "fpchain: check rearranged frames";
  static constexpr bool ChangesFlow = false;
  std::unique_ptr<check::StackModel> Model;

  explicit FinalCheck(const TargetMachine &TM) : Model(createStackModel(TM)) {}
  bool run(MachineFunction &MF) const {
    if (isChosen(MF))
      check::Trace(MF, *Model).report();
    return false;
  }
};

/// Runs one of the above, which it makes on first use, on compiled functions.
template <typename Job> class JobPass : public MachineFunctionPass {
public:
  static inline char ID;
  JobPass() : MachineFunctionPass(ID) {}

  static void enter(PassRegistry &Registry) {
    static const PassInfo Info(Job::Name, Job::Argument, &ID,
                               callDefaultCtor<JobPass>, false, false);
    if (!Registry.getPassInfo(&ID))
      Registry.registerPass(Info);
  }

  void getAnalysisUsage(AnalysisUsage &AU) const override {
    if (!Job::ChangesFlow)
      AU.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(AU);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    const Function &F = MF.getFunction();
    if (framesOf(F) == Frames::Off || F.hasFnAttribute(Attribute::Naked))
      return false;
    if (!Work)
      Work.emplace(MF.getTarget());
    return Work->run(MF);
  }

private:
  std::optional<Job> Work;
};
} // namespace

void x86::initializeOptimizerPasses(PassRegistry &Registry) {
  JobPass<LoadTailCallTargets>::enter(Registry);
  JobPass<ChooseFrames>::enter(Registry);
  JobPass<PlaceFrames>::enter(Registry);
  JobPass<FollowInDebugInfo>::enter(Registry);
  JobPass<FinalCheck>::enter(Registry);
}

void x86::addOptimizerPasses(TargetPassConfig &Config) {
  if (Config.getOptLevel() == CodeGenOptLevel::None)
    return;
  Config.insertPass(&ShrinkWrapID, &JobPass<LoadTailCallTargets>::ID);
  Config.insertPass(&ShrinkWrapID, &JobPass<ChooseFrames>::ID);
  if (!Config.getTM<TargetMachine>().getTargetTriple().isArch64Bit())
    return;
  Config.insertPass(&PrologEpilogCodeInserterID, &JobPass<PlaceFrames>::ID);
  // Only the printer comes after this one.
  Config.insertPass(&UnpackMachineBundlesID, &JobPass<FollowInDebugInfo>::ID);
  Config.insertPass(&UnpackMachineBundlesID, &JobPass<FinalCheck>::ID);
}
