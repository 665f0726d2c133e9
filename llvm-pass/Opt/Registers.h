// A target's general registers, as the frame optimizer counts them.
#ifndef FPCHAIN_OPT_REGISTERS_H
#define FPCHAIN_OPT_REGISTERS_H

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/CodeGen/MachineOperand.h"
#include "llvm/MC/MCRegisterInfo.h"
#include <vector>

namespace fpchain::opt {

/// One bit stands for a register and its parts.
using RegisterSet = uint32_t;

class Registers {
public:
  explicit Registers(const llvm::MCRegisterInfo &MRI)
      : MRI(MRI), Sets(MRI.getNumRegs()) {}

  /// Empty for anything but a general register, a part of one or a tuple.
  RegisterSet setOf(llvm::MCRegister Reg) const { return Sets[Reg.id()]; }
  /// Of a general register, or a part of one.
  llvm::MCRegister lowHalfOf(llvm::MCRegister Reg) const {
    return Names[llvm::countr_zero(setOf(Reg))].second;
  }
  /// Whether a write to \p Reg replaces all 64 bits of a general register.
  bool isWide(llvm::MCRegister Reg) const {
    if (!setOf(Reg))
      return false;
    auto [Whole, LowHalf] = Names[llvm::countr_zero(setOf(Reg))];
    return Reg == Whole || Reg == LowHalf;
  }

  RegisterSet clobberedBy(const llvm::MachineOperand &Mask) const {
    RegisterSet Clobbered = 0;
    for (auto [Whole, LowHalf] : Names)
      Clobbered |= Mask.clobbersPhysReg(Whole) ? setOf(Whole) : 0;
    return Clobbered;
  }

  RegisterSet StackPointer = 0, FramePointer = 0;
  /// Holds the return address until that is in the record, if any does.
  RegisterSet LinkRegister = 0;
  /// The ABI's classes, without those three.
  llvm::SmallVector<llvm::MCRegister> Scratch, CalleeSaved;
  /// An instruction that names one of these can have no operand renamed.
  llvm::SmallVector<llvm::MCRegister, 4> Awkward;

protected:
  llvm::MCRegister enter(llvm::MCRegister Whole, llvm::MCRegister LowHalf) {
    for (llvm::MCRegAliasIterator Alias(Whole, &MRI, true); Alias.isValid();
         ++Alias)
      Sets[(*Alias).id()] |= RegisterSet(1) << Names.size();
    Names.emplace_back(Whole, LowHalf);
    return Whole;
  }

  const llvm::MCRegisterInfo &MRI;

private:
  std::vector<RegisterSet> Sets;
  llvm::SmallVector<std::pair<llvm::MCRegister, llvm::MCRegister>, 32> Names;
};

} // namespace fpchain::opt

#endif
