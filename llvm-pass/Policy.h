// What the user asked for. Each function carries its own settings as string
// attributes, so they survive bitcode files and LTO:
//
//   "fpchain-frames"      all, calls, reserve or off
//   "fpchain-arm-record"  apcs, aapcs or r7; absent for the triple's default
//   "fpchain-asm"         warn, ignore or error
//   "fpchain-x86-optimize", "fpchain-aarch64-optimize"  false; absent for true
//
// A front end may set any of them itself, and the plugin fills in the rest.
#ifndef FPCHAIN_POLICY_H
#define FPCHAIN_POLICY_H

#include "fpchain/abi.h"
#include "llvm/ADT/StringRef.h"
#include <optional>

namespace llvm {
class Function;
class Module;
class Twine;
} // namespace llvm

namespace fpchain {

/// Ordered by strength: each mode promises all that the one before it does.
enum class Frames : uint8_t {
  Off = FPCHAIN_FRAMES_OFF,
  Reserve = FPCHAIN_FRAMES_RESERVE,
  Calls = FPCHAIN_FRAMES_CALLS,
  All = FPCHAIN_FRAMES_ALL
};

/// What to do about assembly that loses the chain while it runs.
enum class AsmAction : uint8_t { Warn, Ignore, Error };

llvm::StringRef nameOf(Frames Mode);

/// Off for a function that has not been stamped.
Frames framesOf(const llvm::Function &F);
std::optional<fpchain_layout> armRecordOf(const llvm::Function &F);
AsmAction asmActionOf(const llvm::Function &F);
bool optimizesFrames(const llvm::Function &F);

/// Neither off nor naked.
bool isCompiled(const llvm::Function &F);

/// Whether \p F is off by its own annotation, in a unit that is not.
bool optsOut(const llvm::Function &F);

/// The settings of the command line, for what belongs to no function.
Frames defaultFrames();
AsmAction defaultAsmAction();

bool isStamped(const llvm::Function &F);

/// Gives every definition its settings and LLVM's attributes to match. What an
/// earlier run stamped stays. Returns false after reporting a bad setting.
bool stampPolicy(llvm::Module &M);
bool stampPolicy(llvm::Function &F);

/// Compiles \p F in at least \p Mode, and remarks that it does so \p Because.
/// After instruction selection this is safe only if \p F is not off.
void strengthen(llvm::Function &F, Frames Mode, const llvm::Twine &Because);

/// Compiles \p F in at most \p Mode, before instruction selection. After an
/// error, Off keeps the passes from what they would only refuse again.
void weaken(llvm::Function &F, Frames Mode, const llvm::Twine &Because);

} // namespace fpchain

#endif
