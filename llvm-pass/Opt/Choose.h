// Picks the functions whose frames are plain enough to rearrange.
#ifndef FPCHAIN_OPT_CHOOSE_H
#define FPCHAIN_OPT_CHOOSE_H

namespace llvm {
class MachineFunction;
} // namespace llvm

namespace fpchain::opt {

/// Runs before frame layout. Marks \p MF if it passes \p SuitsTarget and the
/// tests that all targets share. Then its prologue stays at the entry.
void chooseFunction(llvm::MachineFunction &MF,
                    bool (*SuitsTarget)(const llvm::MachineFunction &));

/// After layout, whether the frame was rearranged. Unlike a pass's own state,
/// the mark survives in a MIR file.
bool isChosen(const llvm::MachineFunction &MF);
void setChosen(llvm::MachineFunction &MF, bool Chosen);

} // namespace fpchain::opt

#endif
