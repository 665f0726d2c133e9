// A target's general registers, as the frame optimizer counts them.
#ifndef FPCHAIN_OPT_REGISTERS_H
#define FPCHAIN_OPT_REGISTERS_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/MC/MCRegister.h"
#include <vector>

namespace fpchain::opt {

/// One bit stands for a register and its parts.
using RegisterSet = uint32_t;

class Registers {
public:
  /// Empty for anything but a general register or a part of one.
  RegisterSet setOf(llvm::MCRegister Reg) const { return Sets[Reg.id()]; }

  RegisterSet StackPointer = 0, FramePointer = 0;
  /// The ABI's classes, without those two.
  llvm::SmallVector<llvm::MCRegister> Scratch, CalleeSaved;

protected:
  std::vector<RegisterSet> Sets;
};

} // namespace fpchain::opt

#endif
