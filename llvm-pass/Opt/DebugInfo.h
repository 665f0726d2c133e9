// Keeps debug information true to a rearranged frame. None of these changes
// any code.
#ifndef FPCHAIN_OPT_DEBUGINFO_H
#define FPCHAIN_OPT_DEBUGINFO_H

namespace llvm {
class MachineFunction;
class MachineInstr;
} // namespace llvm

namespace fpchain::check {
class StackModel;
} // namespace fpchain::check

namespace fpchain::opt {

/// LiveDebugValues prefers the registers on LLVM's list of saved ones, which
/// those that are saved on some paths only have left. They are on it between
/// these two, which run on either side of that pass.
void listAllAsSaved(llvm::MachineFunction &MF);
void unlistUnsaved(llvm::MachineFunction &MF);

/// A copy to a callee-saved register may now come just before the call. This
/// locates a variable in the copy while the callee runs.
void locateInSurvivors(llvm::MachineFunction &MF);

/// Whether the DBG_VALUE \p New ends the location that \p Old gave.
bool supersedes(const llvm::MachineInstr &New, const llvm::MachineInstr &Old);

/// LLVM locates whatever is on the stack from the frame register, everywhere.
/// This locates it from sp where the record is not linked, and marks locals as
/// optimized out where the stack area is not there to hold them.
void relocateVariables(llvm::MachineFunction &MF,
                       const check::StackModel &Model);

/// gdb sets one breakpoint for a line in each lexical block. So that it sets
/// one in each copy of a return block, this gives the copies blocks of their
/// own.
void separateCopies(llvm::MachineFunction &MF);

} // namespace fpchain::opt

#endif
