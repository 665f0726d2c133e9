// Makes x86-64 frames cheaper than the ones that LLVM lays out. docs/cost.md
// has the measurements. The steps, each in a file of its own:
//
//   RemoveFrame    takes LLVM's prologue and epilogues out again
//   Needs          finds the blocks that need each piece of the frame
//   Flow           widens those to the region that is cheapest to enter
//   FreeRegisters  takes callee-saved registers off the paths with no call
//   PlaceFrame     puts the pieces back on the edges of their regions
//   ChangeFrame    picks the instructions, and describes them to unwinders
#ifndef FPCHAIN_X86_OPT_OPTIMIZE_H
#define FPCHAIN_X86_OPT_OPTIMIZE_H

#include "X86/Opt/Machine.h"
#include <optional>

namespace fpchain::x86 {

class Optimizer {
public:
  explicit Optimizer(const ISA &I) : I(I) {}

  /// After LLVM's shrink-wrapping, which it cancels under `all` and where it
  /// will do its own.
  void beforeLayout(llvm::MachineFunction &MF);
  /// Straight after prologues and epilogues are inserted.
  void afterLayout(llvm::MachineFunction &MF);

private:
  const ISA &I;
  std::optional<Machine> X86; ///< made on first use
  bool Chosen = false;        ///< the function now being laid out
};

} // namespace fpchain::x86

#endif
