// What the optimizer must know of x86-64 beyond ISA: its general registers.
#ifndef FPCHAIN_X86_OPT_MACHINE_H
#define FPCHAIN_X86_OPT_MACHINE_H

#include "X86/X86ISA.h"
#include <vector>

namespace fpchain::x86 {

/// A set of general registers. One bit stands for a register and its parts.
using GprSet = uint16_t;

class Machine : public ISA {
public:
  explicit Machine(const ISA &Base);

  /// Empty for anything but one of the 16 general registers or a part of it.
  GprSet setOf(llvm::MCRegister Reg) const { return Sets[Reg.id()]; }
  /// Whether a write to \p Reg replaces all 64 bits of a general register.
  bool isWide(llvm::MCRegister Reg) const { return Wide[Reg.id()]; }
  llvm::MCRegister lowHalfOf(llvm::MCRegister Reg) const;
  /// ah, bh, ch or dh, which no instruction can name together with sil or r8b.
  bool isHighByte(llvm::MCRegister Reg) const;

  unsigned Load, Store;
  llvm::MCRegister Rax, Flags;
  /// The System V ABI's classes, without rbp and rsp.
  llvm::SmallVector<llvm::MCRegister, 9> Scratch, CalleeSaved;

private:
  const llvm::MCRegisterInfo &MRI;
  llvm::SmallVector<llvm::MCRegister, 4> HighBytes;
  std::vector<GprSet> Sets;
  std::vector<bool> Wide;
};

} // namespace fpchain::x86

#endif
