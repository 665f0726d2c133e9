// An ordinary frame, taken apart so that it can be built piece by piece.
//
//        return address
//        caller's rbp      <- rbp, once Linked
//        Saved[0]
//        ...
//        locals, padding
//        Saved[Above]
//        ...               <- rsp, once Allocated
//
// Each piece has one address however it is reached. Until the frame is
// allocated the upper slots lie in the red zone, so their registers can be
// saved with neither of the other pieces in place. The lower ones are pushed
// and popped with the allocation, and then `leave` drops the locals.
#ifndef FPCHAIN_X86_OPT_FRAME_H
#define FPCHAIN_X86_OPT_FRAME_H

#include "Opt/PlaceFrame.h"
#include "X86/Opt/Machine.h"

namespace fpchain::x86 {

class Frame final : public opt::Frame {
public:
  static constexpr int SlotBytes = 8;

  Frame(llvm::MachineFunction &MF, const Machine &X86);

  bool isRecordAlone() const override;
  bool remove() override;
  bool hasLocals() const override { return LocalBytes; }
  void layOut(llvm::function_ref<unsigned(llvm::MCRegister)> Distance) override;
  void change(llvm::MachineBasicBlock &MBB,
              llvm::MachineBasicBlock::iterator Before, opt::Pieces From,
              opt::Pieces To) override;

  int64_t bytesBelowRecord() const {
    return SlotBytes * Saved.size() + LocalBytes;
  }

  int64_t LocalBytes = 0;
  size_t Above = 0;

private:
  /// Moves the locals up by as many as \p Slots, and returns by how many.
  size_t raiseLocals(size_t Slots);

  llvm::MachineFunction &MF;
  const Machine &X86;
  bool UsesLeave = false;
};

} // namespace fpchain::x86

#endif
