// The final check of a function whose frame was rearranged. On every path:
//
//  - at each instruction, the unwind table gives the CFA, and says truly where
//    the entry value of each callee-saved register is;
//  - that still holds while a callee runs, and so when one throws;
//  - at a return or tail call those values are back in place, as is sp;
//  - nothing is read that has lain below the red zone, or below sp in a call;
//  - no loop runs while a pointer may lead there, for other threads to follow.
//
// This folder shares no analysis with the optimizer, nor with the verifier.
#ifndef FPCHAIN_OPT_CHECK_TRACE_H
#define FPCHAIN_OPT_CHECK_TRACE_H

#include "Opt/Check/Interpreter.h"
#include "Opt/Check/UnwindRow.h"

#include "llvm/ADT/BitVector.h"
#include <string>

namespace fpchain::check {

/// Follows all paths through a function, until it finds a fault.
class Trace {
public:
  Trace(const llvm::MachineFunction &MF, const StackModel &Model);

  bool isSound() const { return !Culprit; }
  /// Fails the compilation unless the function is sound.
  void report() const;

  const Interpreter &interpreter() const { return Machine; }
  /// Nothing for a block that cannot be reached.
  const std::optional<State> &
  onEntryTo(const llvm::MachineBasicBlock &MBB) const {
    return Entries[MBB.getNumber()];
  }

private:
  void readTable();
  void follow(const llvm::MachineBasicBlock &MBB);
  bool isInCycle(const llvm::MachineBasicBlock &MBB);
  void flowInto(const llvm::MachineBasicBlock &MBB, const State &S);
  bool checkRow(const UnwindRow &Row, const State &S,
                const llvm::MachineInstr &MI);
  bool checkExit(const State &S, const llvm::MachineInstr &MI);
  bool fail(const llvm::MachineInstr &MI, const llvm::Twine &What);
  unsigned numberOf(llvm::MCRegister Reg) const;
  std::string nameOf(llvm::MCRegister Reg) const;

  const llvm::MachineFunction &MF;
  const StackModel &Model;
  Interpreter Machine;
  /// DWARF's, for sp, the return address and each of Machine.preserved().
  unsigned SPNumber, ReturnNumber;
  llvm::SmallVector<unsigned, 6> Numbers;
  UnwindRow Initial;
  /// At the start of each block, by its number.
  std::vector<UnwindRow> Rows;
  std::vector<std::optional<State>> Entries;
  llvm::BitVector Pending;
  llvm::BitVector Cyclic; ///< computed on first use
  const llvm::MachineInstr *Culprit = nullptr;
  std::string Problem;
};

} // namespace fpchain::check

#endif
