// fpchain's passes, for a compiler that embeds LLVM. Link libfpchain-llvm.a
// (fpchain::llvm in CMake), and do not also load the plugin.
#ifndef FPCHAIN_LLVM_H
#define FPCHAIN_LLVM_H

#include "fpchain/abi.h"

namespace llvm {
class Module;
class PassBuilder;
namespace orc {
class ObjectLinkingLayer;
} // namespace orc
} // namespace llvm

namespace fpchain {

/// Adds the passes to every code generator that this process sets up from now
/// on. This call alone gives the guarantee. Make it before other threads
/// compile; a second one does nothing.
void enableCodeGen();

/// Adds the pass that records each function's settings to the default IR
/// pipelines. It is needed only if bitcode is compiled by another process.
void addToPipelines(llvm::PassBuilder &Builder);

/// Sets the mode of each function of \p M that has none yet. The default is
/// FPCHAIN_FRAMES_ALL.
void setFrames(llvm::Module &M, fpchain_frames Mode);

/// Tells the walker, -p profiles and perf the name and the place of each
/// function that \p Layer links, until it is removed. The functions must be in
/// the mode `all` or `calls`. This one needs libfpchain.
void registerJITCode(llvm::orc::ObjectLinkingLayer &Layer);

} // namespace fpchain

#endif
