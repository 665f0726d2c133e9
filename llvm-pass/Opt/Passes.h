// The optimizer's passes. A target describes itself by a class with:
//
//   Name          as in the names of its passes
//   suits(MF)     its own conditions on a function, before frame layout
//   Machine       its Registers, made from a TargetMachine
//   Frame         its opt::Frame, made from a function and a Machine
//   model(TM)     its StackModel
//
// The steps, each in a file of its own here or in the target's Opt/:
//
//   Choose         picks the functions whose frames are plain enough
//   RemoveFrame    takes LLVM's prologue and epilogues out again
//   Needs          finds the blocks that need each piece of the frame
//   Flow           widens those to the region that is cheapest to enter
//   FreeRegisters  takes callee-saved registers off the paths with no call
//   PlaceFrame     puts the pieces back on the edges of their regions
//   ChangeFrame    picks the instructions
//   DebugInfo      describes them to debuggers
//   Check/         proves the finished code sound, given StackModel
#ifndef FPCHAIN_OPT_PASSES_H
#define FPCHAIN_OPT_PASSES_H

#include "Opt/Check/Trace.h"
#include "Opt/Choose.h"
#include "Opt/DebugInfo.h"
#include "Opt/PlaceFrame.h"
#include "Policy.h"

#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Function.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"

namespace fpchain::opt {

/// Runs a job on the functions that it wants, and makes it on first use.
template <typename Target, typename Job>
class JobPass : public llvm::MachineFunctionPass {
public:
  static inline char ID;
  JobPass() : MachineFunctionPass(ID) {}

  static void enter(llvm::PassRegistry &Registry) {
    static const std::string
        Argument = ("fpchain-" + Target::Name + "-" + Job::Argument).str(),
        Name = ("fpchain: " + Job::Name).str();
    static const llvm::PassInfo Info(
        Name, Argument, &ID, llvm::callDefaultCtor<JobPass>, false, false);
    if (!Registry.getPassInfo(&ID))
      Registry.registerPass(Info);
  }

  void getAnalysisUsage(llvm::AnalysisUsage &AU) const override {
    if (!Job::ChangesFlow)
      AU.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(AU);
  }

  bool runOnMachineFunction(llvm::MachineFunction &MF) override {
    if (!Job::wants(MF))
      return false;
    if (!Work)
      Work.emplace(MF.getTarget());
    return Work->run(MF);
  }

private:
  std::optional<Job> Work;
};

template <typename Target> class Passes {
  struct Choose {
    static constexpr llvm::StringLiteral Argument = "choose-frames",
                                         Name = "choose frames to rearrange";
    static constexpr bool ChangesFlow = false;

    static bool wants(const llvm::MachineFunction &MF) {
      return isCompiled(MF.getFunction());
    }
    explicit Choose(const llvm::TargetMachine &) {}
    static bool run(llvm::MachineFunction &MF) {
      chooseFunction(MF, Target::suits);
      return true;
    }
  };

  struct Place {
    static constexpr llvm::StringLiteral Argument = "place-frames",
                                         Name = "rearrange frames";
    static constexpr bool ChangesFlow = true;
    typename Target::Machine Machine;

    static constexpr auto wants = isChosen;
    explicit Place(const llvm::TargetMachine &TM) : Machine(TM) {}
    bool run(llvm::MachineFunction &MF) const {
      typename Target::Frame F(MF, Machine);
      return placeFrame(MF, F, Machine);
    }
  };

  static bool describesVariables(const llvm::MachineFunction &MF) {
    const llvm::DISubprogram *Source = MF.getFunction().getSubprogram();
    return Source && isChosen(MF) &&
           Source->getUnit()->getEmissionKind() ==
               llvm::DICompileUnit::FullDebug;
  }

  template <void (*Change)(llvm::MachineFunction &)> struct ChangeList {
    static constexpr bool ChangesFlow = false;

    static constexpr auto wants = describesVariables;
    explicit ChangeList(const llvm::TargetMachine &) {}
    static bool run(llvm::MachineFunction &MF) {
      Change(MF);
      return true;
    }
  };
  struct ListSaves : ChangeList<listAllAsSaved> {
    static constexpr llvm::StringLiteral Argument = "list-saves",
                                         Name = "list saves for debug values";
    using ChangeList<listAllAsSaved>::ChangeList;
  };
  struct UnlistSaves : ChangeList<unlistUnsaved> {
    static constexpr llvm::StringLiteral Argument = "unlist-saves",
                                         Name = "unlist those saves";
    using ChangeList<unlistUnsaved>::ChangeList;
  };

  struct FollowInDebugInfo {
    static constexpr llvm::StringLiteral Argument = "debug-info",
                                         Name = "mend debug information";
    static constexpr bool ChangesFlow = false;
    std::unique_ptr<check::StackModel> Model;

    static constexpr auto wants = describesVariables;
    explicit FollowInDebugInfo(const llvm::TargetMachine &TM)
        : Model(Target::model(TM)) {}
    bool run(llvm::MachineFunction &MF) const {
      locateInSurvivors(MF);
      relocateVariables(MF, *Model);
      separateCopies(MF);
      return true;
    }
  };

  struct FinalCheck {
    static constexpr llvm::StringLiteral Argument = "final-check",
                                         Name = "check rearranged frames";
    static constexpr bool ChangesFlow = false;
    std::unique_ptr<check::StackModel> Model;

    static constexpr auto wants = isChosen;
    explicit FinalCheck(const llvm::TargetMachine &TM)
        : Model(Target::model(TM)) {}
    bool run(llvm::MachineFunction &MF) const {
      check::Trace(MF, *Model).report();
      return false;
    }
  };

  template <typename Job> using Pass = JobPass<Target, Job>;

public:
  /// Lets -run-pass, -stop-after and the like name the passes.
  static void enter(llvm::PassRegistry &Registry) {
    Pass<Choose>::enter(Registry);
    Pass<Place>::enter(Registry);
    Pass<ListSaves>::enter(Registry);
    Pass<UnlistSaves>::enter(Registry);
    Pass<FollowInDebugInfo>::enter(Registry);
    Pass<FinalCheck>::enter(Registry);
  }

  /// Of the passes that are inserted at one place, these must come last.
  static void add(llvm::TargetPassConfig &Config) {
    Config.insertPass(&llvm::ShrinkWrapID, &Pass<Choose>::ID);
    Config.insertPass(&llvm::PrologEpilogCodeInserterID, &Pass<Place>::ID);
    Config.insertPass(&llvm::StackMapLivenessID, &Pass<ListSaves>::ID);
    Config.insertPass(&llvm::LiveDebugValuesID, &Pass<UnlistSaves>::ID);
    // Only the printer comes after this one.
    Config.insertPass(&llvm::UnpackMachineBundlesID,
                      &Pass<FollowInDebugInfo>::ID);
    Config.insertPass(&llvm::UnpackMachineBundlesID, &Pass<FinalCheck>::ID);
  }
};

} // namespace fpchain::opt

#endif
