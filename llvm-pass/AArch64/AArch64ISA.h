// The registers and instructions of AArch64 that frames are made of.
#ifndef FPCHAIN_AARCH64_ISA_H
#define FPCHAIN_AARCH64_ISA_H

#include "llvm/CodeGen/MachineInstrBuilder.h"
#include <optional>

namespace fpchain::aarch64 {

/// A load or store of one register or a pair, at a constant from its base.
struct Access {
  llvm::SmallVector<llvm::Register, 2> Data;
  llvm::Register Base;
  int64_t RegisterBytes;
  int64_t Offset;    ///< from the base as it was before
  int64_t Writeback; ///< what is then added to the base
};

struct ISA {
  explicit ISA(const llvm::TargetMachine &TM);

  llvm::StringRef nameOf(const llvm::MachineInstr &MI) const;
  std::optional<Access> accessOf(const llvm::MachineInstr &MI) const;

  /// What `add` or `sub` of an immediate adds to its second operand.
  std::optional<int64_t> addendOf(const llvm::MachineInstr &MI) const;

  bool isFrameRegister(const llvm::MachineOperand &MO) const {
    return MO.isReg() && (MO.getReg() == FP || MO.getReg() == W29);
  }

  llvm::MachineInstrBuilder build(llvm::MachineBasicBlock &MBB,
                                  llvm::MachineBasicBlock::iterator Before,
                                  unsigned Opcode) const;

  /// To = From + Amount, in as many instructions as that takes.
  void addConstant(llvm::MachineBasicBlock &MBB,
                   llvm::MachineBasicBlock::iterator Before,
                   llvm::MCRegister To, llvm::MCRegister From,
                   int64_t Amount) const;

  const llvm::TargetMachine &TM;
  llvm::MCRegister FP, W29, LR, W30, SP, BasePointer;
  unsigned Add, Sub;
};

} // namespace fpchain::aarch64

#endif
