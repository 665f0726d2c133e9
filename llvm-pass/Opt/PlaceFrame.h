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

  /// Whether LLVM has laid out nothing but the record.
  virtual bool isRecordAlone() const = 0;
  /// Removes the prologue, the epilogues and their unwind information, if they
  /// are of the plain kind and nothing else sets sp or the frame register.
  /// Otherwise leaves the function as it is, and returns false.
  virtual bool remove() = 0;
  /// Whether there is more to allocate than the record and the saves.
  virtual bool hasLocals() const = 0;
  /// Gives the registers their slots. \p Distance counts the blocks by which
  /// the region of one differs from that of the stack area.
  virtual void
  layOut(llvm::function_ref<unsigned(llvm::MCRegister)> Distance) = 0;
  /// Inserts the code that goes from one state to another. It changes
  /// neither live flags nor a scratch register.
  virtual void change(llvm::MachineBasicBlock &MBB,
                      llvm::MachineBasicBlock::iterator Before, Pieces From,
                      Pieces To) = 0;

  llvm::SmallVector<llvm::MCRegister, 10> Saved;
  /// One instruction saves this many neighbours in Saved.
  unsigned RegistersPerSave = 1;
  /// The piece that must be in place for a register to be saved.
  enum : uint8_t { RedZone, Record, StackArea } SavesLieIn = RedZone;
  /// What is in place from the entry to every return. Set before any change.
  Pieces Throughout;
};

/// Takes \p F out of the chosen function and puts it back in pieces. If it is
/// not plain after all, or no piece can move, unmarks the function and returns
/// false.
bool placeFrame(llvm::MachineFunction &MF, Frame &F, const Registers &Regs);

} // namespace fpchain::opt

#endif
