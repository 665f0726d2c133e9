// The steps that Target.cpp puts in order, by the file that has each.
#ifndef FPCHAIN_ARM_PASSES_H
#define FPCHAIN_ARM_PASSES_H

#include "ARM/ISA.h"
#include "Target.h"

namespace fpchain::arm {

// Record.cpp
void planRecord(const Frame &F);
void buildRecord(const Frame &F);
void keepFramesUnconditional(const Frame &F);

// Translate/Rebase.cpp
class Rebaser {
public:
  explicit Rebaser(const ISA &I);
  /// Makes what LLVM addresses from its frame pointer use the real one.
  void run(const Frame &F) const;

private:
  enum class Encoding : uint8_t;
  struct Form {
    Encoding How;
    unsigned Base;     ///< index of the base register
    unsigned Up, Down; ///< the opcodes for offsets of either sign
  };
  bool adjustOffset(const Frame &F, llvm::MachineInstr &MI) const;

  llvm::DenseMap<unsigned, Form> Forms;
};

// Translate/Swap.cpp
void swapBeforeAllocation(const Frame &F);
void swapAfterLayout(const Frame &F);

// Conventions.cpp
void freeFrameRegister(const Frame &F);
void noteCalleePops(const Frame &F);
/// Between these two, a ghccc function passes for a C function.
void disguiseGHCFunction(const Frame &F);
void revealGHCFunction(const Frame &F);

// Translate/FrameAddress.cpp
void lowerFrameAddresses(llvm::Function &F, fpchain_layout Layout);

// Decoder.cpp
std::unique_ptr<Decoder> createDecoder(const ISA &I);

// InlineAsm.cpp
bool namesFrameRegister(llvm::StringRef Name, fpchain_layout Layout);
AsmEffect effectOf(const AsmStatement &Statement, fpchain_layout Layout);
/// Returns false after refusing a statement.
bool checkAsmOperands(llvm::Function &F, fpchain_layout Layout);
void lendFrameRegister(const Frame &F);

} // namespace fpchain::arm

#endif
