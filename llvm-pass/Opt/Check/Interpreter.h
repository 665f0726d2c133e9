// Runs finished instructions on what is known of the frame: where sp and fp
// point, where each callee-saved register's entry value is, and whether the
// locals still hold what was put there.
//
// It reads operands and LLVM's table of stack objects. It trusts neither
// live-in lists nor the list of saved registers, and knows nothing of the
// optimizer.
#ifndef FPCHAIN_OPT_CHECK_INTERPRETER_H
#define FPCHAIN_OPT_CHECK_INTERPRETER_H

#include "Opt/Check/Steps.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/CodeGen/MachineFunction.h"

namespace fpchain::check {

/// What holds on every path to a point. Addresses are in bytes from the CFA.
struct State {
  /// The whereabouts of one register's entry value.
  struct Value {
    bool InRegister = true;
    std::optional<int64_t> Slot;
  };
  /// Of all locals together, in order of how little can be relied on.
  enum Contents : uint8_t { Unused, InUse, Lost };

  int64_t SP = 0; ///< the highest on any path
  bool SPIsExact = true;
  std::optional<int64_t> FP; ///< none unless it points into the frame
  llvm::SmallVector<Value, 6> Values;
  Contents Locals = Unused;
  /// Whether the return address is signed. None if that depends on the path.
  std::optional<bool> Signed = false;
  bool AddressTaken = false; ///< a pointer may lead to a local

  /// Keeps only what holds in \p Other too. Returns whether that is less.
  bool meet(const State &Other);
};

class Interpreter {
public:
  Interpreter(const llvm::MachineFunction &MF, const StackModel &Model);

  /// The registers that the caller wants back, in the order of State::Values.
  llvm::ArrayRef<llvm::MCRegister> preserved() const { return Preserved; }
  State onEntry() const;

  /// Moves \p S past \p MI. Returns what is wrong with running it, or null.
  /// Sets \p Changed unless sp, fp and the entry values are as they were.
  const char *run(State &S, const llvm::MachineInstr &MI, bool &Changed) const;
  void run(State &S, const llvm::MachineInstr &MI) const {
    bool Changed;
    run(S, MI, Changed);
  }

  /// Whether the locals are as the function left them, and safe from signals.
  bool holdsLocals(const State &S) const {
    return S.Locals != State::Lost && S.SP - Model.RedZoneBytes <= LocalsBegin;
  }

private:
  const char *take(State &S, const Step &Next,
                   const llvm::MachineInstr &MI) const;
  const char *load(State &S, const Step &Next,
                   std::optional<int64_t> Address) const;
  const char *store(State &S, const Step &Next, std::optional<int64_t> Address,
                    const llvm::MachineInstr &MI) const;
  const char *call(State &S, const llvm::MachineInstr &MI) const;
  bool mayReachLocals(const State &S, const Step &Next,
                      std::optional<int64_t> Address) const;
  void destroy(State &S, llvm::MCRegister Reg) const;
  void loseBelow(State &S, int64_t Address) const;
  State::Value *valueOf(State &S, llvm::MCRegister Reg) const;

  const llvm::MachineFunction &MF;
  const StackModel &Model;
  llvm::SmallVector<llvm::MCRegister, 6> Preserved;
  /// By register, a bit for each of Preserved that it overlaps, and one for sp.
  std::vector<uint64_t> Overlaps;
  int64_t LocalsBegin = INT64_MAX, LocalsEnd = INT64_MIN;
  bool HasVariables = false; ///< locals other than spill slots
};

} // namespace fpchain::check

#endif
