// Finished machine code is run on symbolic values, to learn where the frame is
// before every instruction. The verifier and the unwind tables both come from
// this, and so from the code itself and not from what LLVM meant by it.
//
// A target supplies only a Decoder, which restates its instructions as the few
// operations of Step. Addresses are in bytes from the CFA: the stack pointer
// that the caller had before its call.
#ifndef FPCHAIN_FRAME_STATE_H
#define FPCHAIN_FRAME_STATE_H

#include "llvm/CodeGen/MachineFunction.h"
#include <optional>

namespace fpchain {

struct Symbolic {
  enum Kind : uint8_t {
    Unknown,
    Constant,
    Entry, ///< what register number N held on entry
    Stack  ///< the address N
  };
  Kind What = Unknown;
  int64_t N = 0;

  std::optional<int64_t> address() const {
    return What == Stack ? std::optional(N) : std::nullopt;
  }
  bool operator==(Symbolic O) const { return What == O.What && N == O.N; }
  bool operator!=(Symbolic O) const { return !(*this == O); }
};

/// Whose record the frame register points at.
enum class Chain : uint8_t {
  Callers,
  Own,
  Lent,  ///< nobody's: assembly has it, and its value is on the stack
  Either ///< it depends on the path
};

struct FrameState {
  /// Keeps what holds on both paths, and returns whether anything was lost.
  bool meet(const FrameState &Other);

  struct Tracked {
    Symbolic Value;
    std::optional<int64_t> Slot; ///< where its value on entry is saved
  };
  llvm::SmallVector<Tracked, 3> Regs; ///< by the decoder's numbers
  Chain Link = Chain::Callers;
  bool Signed = false;    ///< the return address is
  bool HadRecord = false; ///< on every path that leads here
  int64_t OwnFP = 0;      ///< while Link is Own or Lent
  /// Bytes from sp, wherever that is, up to a copy of OwnFP.
  std::optional<int64_t> Stash;
  /// The next frame pointer is a long jump's. These registers hold its sp and
  /// its pc, if the decoder knows.
  std::optional<std::pair<llvm::Register, llvm::Register>> Jump;
};

class Step;

class Decoder {
public:
  /// \p Registers are those to follow, in any order. Among them are \p SP, the
  /// frame register of every layout, and \p RA for the return address.
  Decoder(const llvm::TargetMachine &TM,
          llvm::ArrayRef<llvm::MCRegister> Registers, llvm::MCRegister SP,
          llvm::MCRegister RA);
  virtual ~Decoder() = default;

  /// Is given every instruction that has a size, and call-frame directives.
  virtual void decode(const llvm::MachineInstr &MI, Step &S) const = 0;

  /// Opposite conditions differ in their lowest bit.
  static constexpr int Unconditional = -1;
  virtual int conditionOf(const llvm::MachineInstr &) const {
    return Unconditional;
  }
  /// If there are any, the highest word is the return address.
  virtual int bytesPushedOnEntry(const llvm::Function &) const { return 0; }
  /// Whether FrameState::Signed is true to a frame that LLVM has laid out.
  virtual bool followsSigning(const llvm::MachineFunction &) const {
    return false;
  }

  /// The index of \p Reg in Registers, or -1.
  int numberOf(llvm::Register Reg) const;
  int numberOfDwarf(unsigned Column) const;

  llvm::SmallVector<llvm::MCRegister, 3> Registers;
  llvm::SmallVector<unsigned, 3> Dwarf; ///< their columns in unwind tables
  std::vector<uint32_t> Overlapped;     ///< a set of numbers for each register
  int SP, RA;
  llvm::MCRegister Flags; ///< what conditions read
  int RedZoneBytes = 0;
  /// Any that it follows may be saved, whatever LLVM's list says.
  bool MaySaveAny = false;
};

class FrameAnalysis;

/// The effect of one instruction on the state.
class Step {
public:
  Step(const FrameAnalysis &Frame, const llvm::MachineInstr &MI,
       FrameState &State);

  Symbolic value(llvm::Register Reg) const;
  void write(llvm::Register Reg, Symbolic Value);
  void add(llvm::Register To, llvm::Register From, int64_t Offset);
  void load(llvm::Register To, llvm::Register Base, int64_t Offset);
  /// A push stores below sp first, and then lowers it.
  void store(llvm::Register Base, int64_t Offset, int64_t Bytes,
             Symbolic Value);
  /// For any other instruction: forgets the registers that it writes, apart
  /// from \p Spared where it does so implicitly.
  void clobber(llvm::Register Spared = {});

  const FrameAnalysis &Frame;
  FrameState &State;
  const char *Problem = nullptr; ///< how the instruction breaks the chain
  bool Changed = false;          ///< false only if the state is as it was
  bool Leaves = false;           ///< its block's successors do not come next

private:
  void fail(const char *Why) { Problem = Problem ? Problem : Why; }
  void set(int N, Symbolic Value);
  void setFramePointer(Symbolic Value);
  void release();

  const Decoder &D;
  const llvm::MachineInstr &MI;
};

} // namespace fpchain

#endif
