// The optimizer's share of the work. Code generation may happen in another
// process, at link time, so the settings are written into the IR.
#include "Pipeline.h"
#include "Policy.h"

#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace {
struct StampPass : PassInfoMixin<StampPass> {
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    fpchain::stampPolicy(M);
    return PreservedAnalyses::all();
  }
  static bool isRequired() { return true; }
};
} // namespace

void fpchain::registerPassBuilderCallbacks(PassBuilder &PB) {
  PB.registerPipelineStartEPCallback(
      [](ModulePassManager &PM, OptimizationLevel) {
        PM.addPass(StampPass());
      });
  // Again, for the functions that the optimizer made.
  PB.registerOptimizerLastEPCallback(
      [](ModulePassManager &PM, OptimizationLevel, ThinOrFullLTOPhase) {
        PM.addPass(StampPass());
      });
  PB.registerPipelineParsingCallback(
      [](StringRef Name, ModulePassManager &PM,
         ArrayRef<PassBuilder::PipelineElement>) {
        if (Name == "fpchain")
          PM.addPass(StampPass());
        return Name == "fpchain";
      });
}
