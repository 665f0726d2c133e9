// Shrink-wraps each piece of a frame by itself.
//
// LLVM moves the whole prologue to one block and the whole epilogue to another,
// or leaves them. Here the record, the stack area and each saved register get a
// region of their own, with any number of ways in and out. Under `all` the
// record's region is the whole function, and the rest still sinks.
#ifndef FPCHAIN_OPT_PLACEFRAME_H
#define FPCHAIN_OPT_PLACEFRAME_H

#include "Opt/Flow.h"
#include "Opt/Registers.h"

namespace fpchain::opt {

/// The pieces that are in place at some point of the function.
struct Pieces {
  bool Linked = false;
  bool Allocated = false; ///< implies Linked
  RegisterSet Saved = 0;

  /// Whether \p Other has no piece that this lacks.
  bool includes(Pieces Other) const {
    return Linked >= Other.Linked && Allocated >= Other.Allocated &&
           !(Other.Saved & ~Saved);
  }
  bool operator!=(Pieces Other) const {
    return !includes(Other) || !Other.includes(*this);
  }
};

/// A target's frame, taken out of its function.
class Frame {
public:
  virtual ~Frame() = default;

  /// Takes saved registers out of use outside \p Allocated, where that pays.
  /// Returns them. The blocks that it makes join the region.
  virtual RegisterSet freeRegisters(Flow &Graph, Blocks &Allocated) = 0;
  /// Whether saving all the registers leaves nothing to allocate.
  virtual bool isAllocatedBySaves() const = 0;
  /// Gives the registers their slots. \p Distance counts the blocks by which
  /// the region of one differs from that of the stack area.
  virtual void
  layOut(llvm::function_ref<unsigned(llvm::MCRegister)> Distance) = 0;
  /// Inserts the code that goes from one state to another, with exact unwind
  /// information. It changes neither live flags nor a scratch register.
  virtual void change(llvm::MachineBasicBlock &MBB,
                      llvm::MachineBasicBlock::iterator Before, Pieces From,
                      Pieces To) = 0;

  llvm::SmallVector<llvm::MCRegister, 5> Saved;
};

/// Gives \p MF the frame \p F that was removed from it.
void placeFrame(llvm::MachineFunction &MF, Frame &F, bool AlwaysLinked,
                const Registers &Regs);

} // namespace fpchain::opt

#endif
