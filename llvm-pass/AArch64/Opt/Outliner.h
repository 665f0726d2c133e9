// Lets LLVM's outliner make fragments that keep the chain.
//
// A fragment is taken only from where the record is linked, names neither sp,
// x29 nor x30, and makes no call but by its last instruction, which becomes a
// jump. It is thus a leaf like any other, and under `all` is given a record.
#ifndef FPCHAIN_AARCH64_OPT_OUTLINER_H
#define FPCHAIN_AARCH64_OPT_OUTLINER_H

#include "AArch64/Opt/Machine.h"

namespace fpchain {
class Decoder;
} // namespace fpchain

namespace fpchain::aarch64 {

/// Whether the return address is signed even where it never reaches the stack.
bool signsLeaves(const llvm::Function &F);

/// Whether the outliner will look at \p MF. If it must not, marks it so.
bool admitToOutliner(llvm::MachineFunction &MF);

/// Puts labels, which no fragment may hold, around what must stay.
void fenceOutliner(llvm::MachineFunction &MF, const Decoder &D,
                   const Machine &A64);

/// For each function in turn, after the outliner: removes the labels and hands
/// its mode on to its fragments, which come last in the module.
void adoptFragments(llvm::MachineFunction &MF, const Machine &A64);

/// Tells the outliner what a fragment's record costs.
void priceFragments();

} // namespace fpchain::aarch64

#endif
