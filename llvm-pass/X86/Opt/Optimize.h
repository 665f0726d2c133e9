// The frame optimizer for x86-64. Opt/Passes.h lists its steps. Before them,
// TailCallTargets reads a tail call's target while the frame still stands.
#ifndef FPCHAIN_X86_OPT_OPTIMIZE_H
#define FPCHAIN_X86_OPT_OPTIMIZE_H

namespace llvm {
class PassRegistry;
class TargetPassConfig;
} // namespace llvm

namespace fpchain::x86 {

/// Lets -run-pass, -stop-after and the like name the passes.
void initializeOptimizerPasses(llvm::PassRegistry &Registry);

/// For x86-64 and i386. Call it last: of the passes that are inserted at one
/// place, these must follow the others.
void addOptimizerPasses(llvm::TargetPassConfig &Config);

} // namespace fpchain::x86

#endif
