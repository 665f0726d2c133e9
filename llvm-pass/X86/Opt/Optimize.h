// Makes x86-64 frames cheaper than the ones that LLVM lays out. docs/cost.md
// has the measurements. The steps, each in a file of its own here or in Opt/:
//
//   TailCallTargets  reads a tail call's target while the frame still stands
//   Choose           picks the functions whose frames are plain enough
//   RemoveFrame      takes LLVM's prologue and epilogues out again
//   Needs            finds the blocks that need each piece of the frame
//   Flow             widens those to the region that is cheapest to enter
//   FreeRegisters    takes callee-saved registers off the paths with no call
//   PlaceFrame       puts the pieces back on the edges of their regions
//   ChangeFrame      picks the instructions, and describes them to unwinders
//   DebugInfo        describes them to debuggers
//   Check/           proves the finished code sound, given StackModel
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
