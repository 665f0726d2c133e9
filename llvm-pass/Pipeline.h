// How the passes get into a compiler.
#ifndef FPCHAIN_PIPELINE_H
#define FPCHAIN_PIPELINE_H

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace fpchain {

/// Stamps functions with their settings at the start of each default pipeline,
/// so that bitcode keeps them, and names that pass `fpchain`.
void registerPassBuilderCallbacks(llvm::PassBuilder &PB);

/// Adds the passes to every code generator that this process sets up from now
/// on. They alone give the guarantee. A second call does nothing.
void registerCodeGenPasses();

} // namespace fpchain

#endif
