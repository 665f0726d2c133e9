// The frame optimizer for AArch64. Opt/Passes.h lists its steps.
#ifndef FPCHAIN_AARCH64_OPT_OPTIMIZE_H
#define FPCHAIN_AARCH64_OPT_OPTIMIZE_H

namespace llvm {
class PassRegistry;
class TargetPassConfig;
} // namespace llvm

namespace fpchain::aarch64 {

/// Lets -run-pass, -stop-after and the like name the passes.
void initializeOptimizerPasses(llvm::PassRegistry &Registry);

/// Call it last: of the passes that are inserted at one place, these must
/// follow the others.
void addOptimizerPasses(llvm::TargetPassConfig &Config);

} // namespace fpchain::aarch64

#endif
