// The steps that give a function its record. ARMTarget.cpp has their order.
#ifndef FPCHAIN_ARM_ARMPASSES_H
#define FPCHAIN_ARM_ARMPASSES_H

#include "ARM/ARMISA.h"
#include "Target.h"

namespace fpchain::arm {

// ARMRecord.cpp
void planRecord(const Frame &F);
void buildRecord(const Frame &F);

// ARMRebase.cpp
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

// ARMSwap.cpp
void swapBeforeAllocation(const Frame &F);
void swapAfterLayout(const Frame &F);

// ARMConventions.cpp
void freeFrameRegister(const Frame &F);
void mendCalleePops(const Frame &F);
void noteCalleePops(const Frame &F);
/// Between these two, a ghccc function passes for a C function.
void disguiseGHCFunction(const Frame &F);
void revealGHCFunction(const Frame &F);

// ARMIntrinsics.cpp
void lowerFrameAddresses(llvm::Function &F, fpchain_layout Layout);
void expandLongJumps(const Frame &F);

// ARMInlineAsm.cpp
bool namesFrameRegister(llvm::StringRef Name, fpchain_layout Layout);
AsmEffect effectOf(const AsmStatement &Statement, fpchain_layout Layout);
/// Returns false after refusing a statement.
bool checkAsmOperands(llvm::Function &F, fpchain_layout Layout);
void lendFrameRegister(const Frame &F);

} // namespace fpchain::arm

#endif
