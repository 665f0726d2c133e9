// Lends the frame register to inline assembly that clobbers it.
//
// Stock LLVM pushes and pops it around the statement, but overwrites the red
// zone in doing so, and lets a nearby llvm.frameaddress see the clobbered
// value. So the clobber is hidden from frame layout and handled here.
#ifndef FPCHAIN_X86_X86INLINEASM_H
#define FPCHAIN_X86_X86INLINEASM_H

#include "Target.h"
#include "X86/X86ISA.h"

namespace fpchain::x86 {

bool namesFrameRegister(llvm::StringRef Name);
AsmEffect effectOf(const AsmStatement &Statement);

/// The methods are the stages of Target.
class AsmLender {
public:
  AsmLender(const Target &T, const ISA &I) : T(T), I(I) {}

  void beforeSelection(llvm::Function &F) const;
  void afterSelection(llvm::MachineFunction &MF) const;
  void beforeLayout(llvm::MachineFunction &MF);
  void afterLayout();

private:
  bool borrows(const llvm::MachineInstr &MI) const;

  struct Clobber {
    llvm::MachineInstr *Asm;
    unsigned Operand;
    llvm::Register Reg;
  };

  const Target &T;
  const ISA &I;
  llvm::SmallVector<Clobber> Hidden;
};

} // namespace fpchain::x86

#endif
