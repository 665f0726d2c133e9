// Runs the finished machine code on symbolic values, to learn where the frame
// is before every instruction. The verifier and the unwind tables both come
// from this, and so from the code itself and not from what LLVM meant by it.
#ifndef FPCHAIN_ARM_ARMFRAMESTATE_H
#define FPCHAIN_ARM_ARMFRAMESTATE_H

#include "ARM/ARMISA.h"
#include <optional>

namespace fpchain::arm {

/// Registers are numbered as in DWARF, except that d8 to d15 follow pc.
enum : int { SPNumber = 13, LRNumber = 14, D8Number = 16, NumTracked = 24 };
constexpr unsigned DwarfD8 = 264;

struct Symbolic {
  enum Kind : uint8_t {
    Unknown,
    Constant,
    Entry, ///< what register N held on entry
    Stack, ///< N bytes above the CFA, which is sp on entry
    Parked ///< N bytes above the word that keeps a lent frame pointer
  };
  Kind What = Unknown;
  int32_t N = 0;

  bool operator==(Symbolic O) const { return What == O.What && N == O.N; }
  bool operator!=(Symbolic O) const { return !(*this == O); }
};

/// Whose record the frame register points at.
enum class Chain : uint8_t { Callers, Own, Either, Lent };

struct FrameState {
  static FrameState onEntry();

  /// Keeps what holds on both paths, and returns whether anything was lost.
  bool meet(const FrameState &Other);

  std::array<Symbolic, 16> Regs;
  /// Where each register's value on entry is saved, in bytes from the CFA.
  std::array<std::optional<int32_t>, NumTracked> Slots;
  Chain Link = Chain::Callers;
  int32_t OwnFP = 0;      ///< from the CFA, while Link is Own or Lent
  bool HadRecord = false; ///< on every path that leads here
  Note Jump;              ///< announced, and not yet made
};

/// Knows the instructions that frames are made of. All others only destroy the
/// registers that they write.
class Interpreter {
public:
  explicit Interpreter(const ISA &I);

  /// Applies \p MI, given the set of registers that the function \p Saves.
  /// Returns what is wrong with its effect on the chain, or null.
  const char *step(const Frame &F, uint32_t Saves, const llvm::MachineInstr &MI,
                   FrameState &State) const;

  /// The number under which \p Reg is tracked, or -1.
  int numberOf(llvm::Register Reg) const;

private:
  enum class Operation : uint8_t;
  struct Form {
    Operation What;
    uint8_t A, B; ///< operand indices
    int8_t Scale;
  };
  class Step;

  const ISA &I;
  llvm::DenseMap<unsigned, Form> Forms;
  std::array<llvm::MCRegister, NumTracked - D8Number> SavedVFP;
  std::vector<uint16_t> CoreRegistersIn; ///< a bit set for each register
  unsigned PoolEntry;
};

class FrameAnalysis {
public:
  FrameAnalysis(const Frame &F, const Interpreter &Machine);

  /// Is given an instruction that has a size, the state before it and what is
  /// wrong with it. At the end of a block that falls through, it is given null.
  using Visitor = llvm::function_ref<void(llvm::MachineInstr *,
                                          const FrameState &, const char *)>;

  /// Does nothing for a block that cannot be reached, such as a literal pool.
  void visit(llvm::MachineBasicBlock &MBB, Visitor Visit) const;

  bool saves(int Number) const { return Saves >> Number & 1; }

private:
  /// The state in which control leaves for a successor, if it does.
  std::optional<FrameState> run(llvm::MachineBasicBlock &MBB,
                                Visitor Visit) const;

  const Frame &F;
  const Interpreter &Machine;
  uint32_t Saves = 0;
  std::vector<std::optional<FrameState>> OnEntry; // by block number
};

/// Returns false after reporting the first break in the chain.
bool verify(const Frame &F, const FrameAnalysis &Analysis);

} // namespace fpchain::arm

#endif
