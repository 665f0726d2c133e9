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

#include "X86/Opt/Machine.h"
#include "llvm/CodeGen/MachineFunction.h"
#include <optional>

namespace fpchain::x86 {

/// The pieces that are in place at some point of the function.
struct Pieces {
  bool Linked = false;
  bool Allocated = false; ///< implies Linked
  GprSet Saved = 0;

  /// Whether \p Other has no piece that this lacks.
  bool includes(Pieces Other) const {
    return Linked >= Other.Linked && Allocated >= Other.Allocated &&
           !(Other.Saved & ~Saved);
  }
  bool operator!=(Pieces Other) const {
    return !includes(Other) || !Other.includes(*this);
  }
};

struct Frame {
  static constexpr int SlotBytes = 8;

  llvm::SmallVector<llvm::MCRegister, 5> Saved;
  int64_t LocalBytes = 0;
  /// The locals are one word of padding, and lie above the saved registers.
  /// Then leave drops them, and the registers can still be popped.
  bool PaddingFirst = false;

  int64_t bytesBelowRecord() const {
    return SlotBytes * Saved.size() + LocalBytes;
  }
};

/// Removes the prologue, the epilogues and their unwind information, if they
/// are of the plain kind and nothing else moves rbp. Otherwise changes nothing.
std::optional<Frame> removeFrame(llvm::MachineFunction &MF, const Machine &X86);

/// Inserts the code that takes \p F from one state to another, with exact
/// unwind information. It changes neither live flags nor a scratch register.
/// Returns whether it ends the frame with leave.
bool changeFrame(llvm::MachineBasicBlock &MBB,
                 llvm::MachineBasicBlock::iterator Before, const Frame &F,
                 Pieces From, Pieces To, const Machine &X86);

} // namespace fpchain::x86

#endif
