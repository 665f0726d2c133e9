// Which functions get their frames rearranged. The others keep LLVM's.
#ifndef FPCHAIN_X86_OPT_CHOOSE_H
#define FPCHAIN_X86_OPT_CHOOSE_H

namespace llvm {
class MachineFunction;
} // namespace llvm

namespace fpchain::x86 {

/// Runs after LLVM's shrink-wrapping, which it cancels in a chosen function and
/// under `all`. Returns whether \p MF is chosen.
bool chooseFunction(llvm::MachineFunction &MF);

} // namespace fpchain::x86

#endif
