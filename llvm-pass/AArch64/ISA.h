// The registers and instructions of AArch64 that frames are made of.
#ifndef FPCHAIN_AARCH64_ISA_H
#define FPCHAIN_AARCH64_ISA_H

#include "llvm/CodeGen/MachineInstrBuilder.h"
#include <optional>

namespace fpchain::aarch64 {

struct ISA {
  explicit ISA(const llvm::TargetMachine &TM);

  llvm::StringRef nameOf(const llvm::MachineInstr &MI) const;

  /// What `add` or `sub` of an immediate adds to its second operand.
  std::optional<int64_t> addendOf(const llvm::MachineInstr &MI) const;

  llvm::MachineInstrBuilder build(llvm::MachineBasicBlock &MBB,
                                  llvm::MachineBasicBlock::iterator Before,
                                  unsigned Opcode) const;

  /// To = From + Amount, in as many instructions as that takes.
  void addConstant(llvm::MachineBasicBlock &MBB,
                   llvm::MachineBasicBlock::iterator Before,
                   llvm::MCRegister To, llvm::MCRegister From,
                   int64_t Amount) const;

  const llvm::TargetMachine &TM;
  llvm::MCRegister FP, LR, SP, XZR, BasePointer;
  /// Holds the mask of speculative load hardening.
  llvm::MCRegister Taint;
  unsigned Add, Sub;
};

} // namespace fpchain::aarch64

#endif
