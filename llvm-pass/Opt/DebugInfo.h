// Keeps debug information true to a rearranged frame. Both run on finished
// code, and change none of it.
#ifndef FPCHAIN_OPT_DEBUGINFO_H
#define FPCHAIN_OPT_DEBUGINFO_H

namespace llvm {
class MachineFunction;
} // namespace llvm

namespace fpchain::check {
class StackModel;
} // namespace fpchain::check

namespace fpchain::opt {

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
