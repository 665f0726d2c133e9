// The state of a function's frame on every path, and its two users.
#ifndef FPCHAIN_FRAME_ANALYSIS_H
#define FPCHAIN_FRAME_ANALYSIS_H

#include "Frame/State.h"
#include "fpchain/abi.h"
#include "llvm/MC/MCDwarf.h"

namespace fpchain {

class FrameAnalysis {
public:
  FrameAnalysis(llvm::MachineFunction &MF, const Decoder &D,
                fpchain_layout Layout);

  /// An instruction that has a size, or null where a block falls through.
  struct Transition {
    llvm::MachineInstr *MI;
    const FrameState &Before, &After;
    bool IsNew; ///< false only if Before is as in the last transition
    const char *Problem;
  };
  using Visitor = llvm::function_ref<void(const Transition &)>;

  /// Does nothing for a block that cannot be reached, such as a literal pool.
  void visit(llvm::MachineBasicBlock &MBB, Visitor Visit) const;

  bool saves(int64_t Number) const { return Saves >> Number & 1; }

  llvm::MachineFunction &MF;
  const Decoder &D;
  const fpchain_layout_info Record;
  const int FP; ///< the decoder's number
  /// It calls a convention that guarantees tail calls. What such a callee pops
  /// is no longer recorded after frame layout.
  const bool CalleesMayPop;

private:
  /// The state in which control leaves for a successor, if it does.
  std::optional<FrameState> run(llvm::MachineBasicBlock &MBB,
                                Visitor Visit) const;

  uint32_t Saves;
  std::vector<std::optional<FrameState>> OnEntry; // by block number
};

/// Holds the code to the contract of fpchain/abi.h, for its mode. Returns false
/// after reporting the first instruction that breaks it.
bool verify(const FrameAnalysis &Frame);

/// What becomes of LLVM's own call-frame directives.
enum class StockDirectives : uint8_t {
  Corrected, ///< they stay, and more follow wherever they are wrong or late
  Replaced   ///< this needs a decoder that follows every callee-saved register
};

/// Makes the unwind table of verified code exact at every instruction.
void writeUnwindInfo(const FrameAnalysis &Frame, StockDirectives Stock);

void addCFI(llvm::MachineBasicBlock &MBB,
            llvm::MachineBasicBlock::iterator Before,
            const llvm::MCCFIInstruction &Directive);

/// Null for any other instruction.
const llvm::MCCFIInstruction *directiveOf(const llvm::MachineInstr &MI);

/// A directive that says nothing, and that writeUnwindInfo removes. Until then
/// no pass moves code across it or predicates its block.
inline llvm::MCCFIInstruction barrierDirective() {
  return llvm::MCCFIInstruction::createAdjustCfaOffset(nullptr, 0);
}

} // namespace fpchain

#endif
