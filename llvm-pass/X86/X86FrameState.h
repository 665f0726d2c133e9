// Follows the stack pointer and the frame register through finished code. The
// verifier and the unwind tables both rest on this.
#ifndef FPCHAIN_X86_X86FRAMESTATE_H
#define FPCHAIN_X86_X86FRAMESTATE_H

#include "X86/X86ISA.h"

namespace fpchain::x86 {

/// Addresses are in bytes from the slot that held the return address on entry.
struct FrameState {
  enum Content : uint8_t {
    Callers,  ///< the value on entry
    Linked,   ///< the address of this function's record
    Borrowed, ///< whatever inline assembly left; the address is on the stack
    Switched, ///< another frame's, on the way to a long jump
    Mixed     ///< it depends on the path
  };

  Content FP = Callers;
  bool WasLinked = false; ///< on every path to here
  /// The frame was realigned above the record, and addresses are from the copy
  /// of the return address instead.
  bool Rebased = false;
  std::optional<int64_t> SP;
  std::optional<int64_t> Record; ///< where the caller's value was pushed
  int64_t ReturnAddress = 0;     ///< the slot to trust
  /// Bytes from the stack pointer up to a pushed address of the record.
  std::optional<int64_t> Stash;
};

class FrameAnalysis {
public:
  FrameAnalysis(const llvm::MachineFunction &MF, const ISA &I);

  /// Nothing for a block that cannot be reached.
  const std::optional<FrameState> &
  onEntryTo(const llvm::MachineBasicBlock &MBB) const {
    return Entries[MBB.getNumber()];
  }

  /// Moves \p State past \p MI. Returns how \p MI breaks the chain, or null.
  const char *step(FrameState &State, const llvm::MachineInstr &MI) const;

private:
  std::optional<int64_t> stackGrowthOf(const llvm::MachineInstr &MI) const;
  void moveSP(FrameState &State, const llvm::MachineInstr &MI) const;
  const char *writeFP(FrameState &State, const llvm::MachineInstr &MI) const;

  const ISA &I;
  /// What a callee pops is no longer recorded after frame layout.
  bool CalleesMayPop;
  llvm::SmallVector<std::optional<FrameState>> Entries;
};

/// Reports the first instruction that breaks the contract of the function's
/// mode, and returns whether there is none.
bool verify(const llvm::MachineFunction &MF, const FrameAnalysis &Frame);

/// Adds call-frame directives wherever those present disagree with \p Frame.
void correctUnwindInfo(llvm::MachineFunction &MF, const FrameAnalysis &Frame,
                       const ISA &I);

} // namespace fpchain::x86

#endif
