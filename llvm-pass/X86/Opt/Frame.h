// An ordinary frame, taken apart so that it can be built piece by piece.
//
//        return address
//        caller's rbp      <- rbp, once Linked
//        Saved[0]
//        ...
//        Saved[n-1]
//        locals, padding   <- rsp, once Allocated
//
// Each piece has one address however it is reached. Until the frame is
// allocated the slots of the saved registers lie in the red zone, so a register
// can be saved with neither of the other pieces in place.
#ifndef FPCHAIN_X86_OPT_FRAME_H
#define FPCHAIN_X86_OPT_FRAME_H

#include "Opt/PlaceFrame.h"
#include "X86/Opt/Machine.h"

namespace fpchain::x86 {

class Frame final : public opt::Frame {
public:
  static constexpr int SlotBytes = 8;

  Frame(llvm::MachineFunction &MF, const Machine &X86) : MF(MF), X86(X86) {}

  /// Removes the prologue, the epilogues and their unwind information, if they
  /// are of the plain kind and nothing else sets rbp or rsp. Otherwise leaves
  /// the function as it is, and returns false.
  bool remove();

  RegisterSet freeRegisters(opt::Flow &Graph, opt::Blocks &Allocated) override;
  bool isAllocatedBySaves() const override { return !LocalBytes; }
  void layOut(llvm::function_ref<unsigned(llvm::MCRegister)> Distance) override;
  void change(llvm::MachineBasicBlock &MBB,
              llvm::MachineBasicBlock::iterator Before, opt::Pieces From,
              opt::Pieces To) override;

  int64_t bytesBelowRecord() const {
    return SlotBytes * Saved.size() + LocalBytes;
  }

  int64_t LocalBytes = 0;
  /// The locals are one word of padding, and lie above the saved registers.
  /// Then leave drops them, and the registers can still be popped.
  bool PaddingFirst = false;
  bool UsesLeave = false;

private:
  llvm::MachineFunction &MF;
  const Machine &X86;
};

} // namespace fpchain::x86

#endif
