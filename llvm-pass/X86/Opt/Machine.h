// What the optimizer must know of x86-64 beyond ISA: its general registers.
#ifndef FPCHAIN_X86_OPT_MACHINE_H
#define FPCHAIN_X86_OPT_MACHINE_H

#include "Opt/Registers.h"
#include "X86/ISA.h"
#include <vector>

namespace fpchain::x86 {

using opt::RegisterSet;

class Machine : public ISA, public opt::Registers {
public:
  explicit Machine(const ISA &Base);

  /// Whether a write to \p Reg replaces all 64 bits of a general register.
  bool isWide(llvm::MCRegister Reg) const { return Wide[Reg.id()]; }
  llvm::MCRegister lowHalfOf(llvm::MCRegister Reg) const;
  /// ah, bh, ch or dh, which no instruction can name together with sil or r8b.
  bool isHighByte(llvm::MCRegister Reg) const;

  unsigned Load, Store;
  llvm::MCRegister Rax, Flags;

private:
  const llvm::MCRegisterInfo &MRI;
  llvm::SmallVector<llvm::MCRegister, 4> HighBytes;
  std::vector<bool> Wide;
};

} // namespace fpchain::x86

#endif
