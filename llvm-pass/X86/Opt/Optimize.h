// Makes frames cheaper. The verifier checks the result, and the rules for the
// CFA, the frame register and the return address are corrected after it; those
// for other saved registers are these passes' to keep right.
#ifndef FPCHAIN_X86_OPT_OPTIMIZE_H
#define FPCHAIN_X86_OPT_OPTIMIZE_H

#include "Policy.h"
#include "Target.h"
#include "X86/X86ISA.h"

namespace fpchain::x86 {

/// The methods are the stages of Target. Each runs after the stage's other
/// work, except finish, which runs just before the verifier.
class Optimizer {
public:
  explicit Optimizer(const ISA &) {}

  void afterSelection(llvm::MachineFunction &) {}
  void beforeLayout(llvm::MachineFunction &MF) {
    if (framesOf(MF.getFunction()) == Frames::All)
      undoShrinkWrapping(MF);
  }
  void afterLayout(llvm::MachineFunction &) {}
  void finish(llvm::MachineFunction &) {}
};

} // namespace fpchain::x86

#endif
