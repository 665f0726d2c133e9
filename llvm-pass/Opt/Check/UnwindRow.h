// A row of the unwind table, as an unwinder would compute it: from the
// directives that precede an address in the layout, whatever the flow graph.
#ifndef FPCHAIN_OPT_CHECK_UNWINDROW_H
#define FPCHAIN_OPT_CHECK_UNWINDROW_H

#include "llvm/ADT/SmallVector.h"
#include <optional>

namespace llvm {
class MCCFIInstruction;
} // namespace llvm

namespace fpchain::check {

/// Registers go by their DWARF numbers.
class UnwindRow {
public:
  /// Returns false for a directive that plain frames have no use for.
  bool apply(const llvm::MCCFIInstruction &Directive, const UnwindRow &Initial);

  /// From the CFA. None if the register is said to hold its value still.
  std::optional<int64_t> slotOf(unsigned Reg) const;

  unsigned Base = 0;
  int64_t Offset = 0;        ///< from Base to the CFA
  int64_t ArgumentBytes = 0; ///< popped on the way to a landing pad
  bool Signed = false;       ///< the return address is

private:
  void setSlot(unsigned Reg, std::optional<int64_t> Slot);

  llvm::SmallVector<std::pair<unsigned, int64_t>, 8> Slots;
};

} // namespace fpchain::check

#endif
