// Faults of stock frame lowering that a frame pointer brings out.
#ifndef FPCHAIN_X86_X86FRAMES_H
#define FPCHAIN_X86_X86FRAMES_H

#include "X86/X86ISA.h"

namespace fpchain::x86 {

/// Before frame layout. Saving a vector register realigns the frame, but layout
/// learns so only after it has dropped the record of pushed arguments, and then
/// addresses locals wrongly between the pushes.
void alignForVectorSaves(llvm::MachineFunction &MF);

/// Where a callee pops its arguments and the caller takes the space back at
/// once, the unwind table misses the instruction in between. It matters without
/// a record, and the amounts are known only before frame layout.
class PoppingCalls {
public:
  void collect(llvm::MachineFunction &MF);
  void describe(llvm::MachineFunction &MF, const ISA &I);

private:
  llvm::SmallVector<std::pair<llvm::MachineInstr *, int64_t>> Calls;
};

/// After frame layout. Swift sets bit 60 of the saved frame pointer in async
/// functions, which ends a plain walk.
void untagAsyncRecord(llvm::MachineFunction &MF, const ISA &I);

/// After frame layout. An async epilogue drops the context with an addition,
/// into which LLVM folds a call's, even when it then resets the stack pointer
/// from the frame register in between.
void mendAsyncEpilogues(llvm::MachineFunction &MF, const ISA &I);

/// A retpoline thunk cannot have a record, but a walker can be told about the
/// address that it pushes.
bool isRetpolineThunk(const llvm::Function &F);
void describeRetpolineThunk(llvm::MachineFunction &MF, const ISA &I);

} // namespace fpchain::x86

#endif
