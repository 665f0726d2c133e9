// An ordinary frame, taken apart so that it can be built piece by piece.
//
//        Saved[0]
//        ...
//        Saved[n-1]
//        return address
//        caller's x29      <- x29 and sp, once Linked
//        locals            <- sp, once Allocated
//
// There is no red zone, but the store of the record makes room for all that
// lies above it. So registers can be saved wherever the record is linked. The
// return address is signed for just that long.
//
// This writes no unwind information: the CFI writer derives all of it.
#ifndef FPCHAIN_AARCH64_OPT_FRAME_H
#define FPCHAIN_AARCH64_OPT_FRAME_H

#include "AArch64/Opt/Machine.h"
#include "Opt/PlaceFrame.h"

namespace fpchain::aarch64 {

class Frame final : public opt::Frame {
public:
  static constexpr int SlotBytes = 8;

  /// Until remove finds more, it is a record alone.
  Frame(llvm::MachineFunction &MF, const Machine &A64) : MF(MF), A64(A64) {
    RegistersPerSave = 2;
    SavesLieIn = Record;
  }

  bool isRecordAlone() const override;
  bool remove() override;
  bool hasLocals() const override { return LocalBytes; }
  /// The placer has put the pairs side by side, and the slots descend.
  void layOut(llvm::function_ref<unsigned(llvm::MCRegister)>) override {}
  void change(llvm::MachineBasicBlock &MBB,
              llvm::MachineBasicBlock::iterator Before, opt::Pieces From,
              opt::Pieces To) override;

private:
  bool readSlots();

  llvm::MachineFunction &MF;
  const Machine &A64;
  /// From the record up to the CFA, and down to sp.
  int64_t LinkBytes = 2 * SlotBytes, LocalBytes = 0;
  /// For each of Saved, from the record.
  llvm::SmallVector<int64_t, 10> Slots;
  bool IsSigned = false;
};

} // namespace fpchain::aarch64

#endif
