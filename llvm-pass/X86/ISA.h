// The registers and instructions that the x86 passes use, in the word size of
// the target, and ways to emit them.
#ifndef FPCHAIN_X86_ISA_H
#define FPCHAIN_X86_ISA_H

#include "llvm/CodeGen/MachineInstrBuilder.h"

namespace fpchain::x86 {

/// A memory reference is five operands in this order.
enum { MemBase, MemScale, MemIndex, MemDisplacement, MemSegment };

struct ISA {
  explicit ISA(const llvm::TargetMachine &TM);

  llvm::MachineInstrBuilder build(llvm::MachineBasicBlock &MBB,
                                  llvm::MachineBasicBlock::iterator Before,
                                  unsigned Opcode) const;

  llvm::StringRef nameOf(const llvm::MachineInstr &MI) const;
  bool isFrameRegister(const llvm::MachineOperand &MO) const;
  bool isPushOf(const llvm::MachineInstr &MI, llvm::MCRegister Reg) const;
  bool isPopOf(const llvm::MachineInstr &MI, llvm::MCRegister Reg) const;

  const llvm::TargetMachine &TM;
  const bool Is64Bit;
  const int64_t WordBytes;
  const llvm::StringRef FPName;
  const llvm::MCRegister SP, FP;
  const unsigned Push, PushMemory, Pop, Move, Lea, AddImmediate, SubImmediate,
      Leave;

private:
  const unsigned PairedPush, PairedPop; // APX's hinted forms
};

/// Appends the memory reference Displacement(Base).
const llvm::MachineInstrBuilder &
addAddress(const llvm::MachineInstrBuilder &Builder, llvm::Register Base,
           int64_t Displacement);

/// The displacement, if the reference at operand \p First is just that from
/// \p Base.
std::optional<int64_t> displacementFrom(const llvm::MachineInstr &MI,
                                        unsigned First, llvm::Register Base);

} // namespace fpchain::x86

#endif
