// The optimizer's share of the work. Code generation may happen in another
// process, at link time, so the settings are written into the IR.
#include "Pipeline.h"
#include "Policy.h"
#include "Tripwire.h"

#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace {
struct StampPass : PassInfoMixin<StampPass> {
  explicit StampPass(bool ForLTO = false) : ForLTO(ForLTO) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    if (!fpchain::stampPolicy(M) || !ForLTO ||
        fpchain::defaultFrames() == fpchain::Frames::Off)
      return PreservedAnalyses::all();
    fpchain::addTripwire(M);
    return PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }

  bool ForLTO;
};
} // namespace

void fpchain::registerPassBuilderCallbacks(PassBuilder &PB) {
  if (auto *Callbacks = PB.getPassInstrumentationCallbacks())
    Callbacks->addClassToPassName(StampPass::name(), "fpchain");
  PB.registerPipelineStartEPCallback(
      [](ModulePassManager &PM, OptimizationLevel) {
        PM.addPass(StampPass());
      });
  // Again, for the functions that the optimizer made.
  PB.registerOptimizerLastEPCallback(
      [](ModulePassManager &PM, OptimizationLevel, ThinOrFullLTOPhase Phase) {
        PM.addPass(StampPass(Phase == ThinOrFullLTOPhase::ThinLTOPreLink ||
                             Phase == ThinOrFullLTOPhase::FullLTOPreLink));
      });
  PB.registerPipelineParsingCallback(
      [](StringRef Name, ModulePassManager &PM,
         ArrayRef<PassBuilder::PipelineElement>) {
        if (Name == "fpchain")
          PM.addPass(StampPass());
        return Name == "fpchain";
      });
}
