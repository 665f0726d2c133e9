// All that the final check needs of a target: what an instruction does to the
// stack, spelled in a few kinds of step. x86's `leave`, for one, is
//
//   Move sp, fp+0;  Load fp, [sp+0];  Move sp, sp+8
//
// Any other register that an instruction defines is taken to be destroyed.
#ifndef FPCHAIN_OPT_CHECK_STEPS_H
#define FPCHAIN_OPT_CHECK_STEPS_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/MC/MCRegister.h"
#include <optional>

namespace llvm {
class MachineFunction;
class MachineInstr;
} // namespace llvm

namespace fpchain::check {

struct Step {
  enum Kind : uint8_t {
    Move,        ///< Reg = Base + Offset, each of them sp or fp
    Load,        ///< from Base + Offset; all of Reg, if that is given
    Store,       ///< to Base + Offset; all of Reg, if that is given
    TakeAddress, ///< Base goes into a value that is not followed further
    Sign,        ///< the return address in Reg is signed, or authenticated
    Call         ///< other code runs on the stack below sp
  };

  Kind Does;
  llvm::MCRegister Reg = {};
  /// sp, fp, or none for a pointer that may lead anywhere.
  llvm::MCRegister Base = {};
  /// None if an index is added at run time.
  std::optional<int64_t> Offset = {};
};

class StackModel {
public:
  virtual ~StackModel() = default;

  /// Appends the steps of \p MI in the order in which they happen. Those of a
  /// return or tail call leave out the transfer itself.
  virtual void describe(const llvm::MachineInstr &MI,
                        llvm::SmallVectorImpl<Step> &Steps) const = 0;

  /// Where fp points once it is linked, from the CFA.
  virtual int64_t recordOffset(const llvm::MachineFunction &MF) const = 0;

  llvm::MCRegister SP, FP;
  /// Where sp points on entry, from the CFA.
  int64_t EntryOffset = 0;
  /// Whether debug information may locate a variable from the whole frame's sp.
  bool LocatesFromSP = false;
  /// How far below sp no signal handler writes.
  int64_t RedZoneBytes = 0;
  /// The option that turns the target's optimizer off.
  llvm::StringRef OffSwitch;
};

} // namespace fpchain::check

#endif
