// Assembly is outside the register allocator's reach. This finds the pieces
// that lose the chain while they run, and tells the user. Putting the register
// back afterwards is each target's job.
#ifndef FPCHAIN_INLINEASM_H
#define FPCHAIN_INLINEASM_H

#include "Target.h"
#include "llvm/ADT/DenseSet.h"

namespace fpchain {

/// What the text of a routine does, going by mnemonics and operands. Macros and
/// raw bytes are not seen through.
struct AsmSummary {
  bool CallsWithoutRecord = false;
  bool Links = false;
  bool Clobbers = false;
};

AsmSummary summarizeAsm(llvm::StringRef Text, fpchain_layout Layout,
                        const Target &T);

/// Set on a function in which assembly borrows the frame register. Such a
/// function is compiled in mode `all`.
constexpr llvm::StringLiteral BorrowsAttribute = "fpchain-asm-borrows";

/// Fails the compilation at the source line of \p Asm.
void refuseAsm(const llvm::CallBase &Asm, const llvm::Twine &Message);

/// Leaves \p F with no constraint on the frame register but clobbers after
/// which it can be restored. A statement that only reads it becomes
/// llvm.frameaddress. Any other is refused, and then the result is false.
bool keepOnlyClobbers(llvm::Function &F, const Target &T);

class InlineAsmChecker {
public:
  void check(llvm::Function &F, const Target &T);

private:
  void report(const llvm::CallBase &Asm, const llvm::Twine &Message);

  /// Inlining copies a statement, and one warning for it is enough.
  llvm::DenseSet<uint64_t> Reported;
};

void checkModuleAsm(const llvm::Module &M, const Target &T);

} // namespace fpchain

#endif
