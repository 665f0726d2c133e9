// The steps that Target.cpp puts in order, by the file that has each.
#ifndef FPCHAIN_X86_PASSES_H
#define FPCHAIN_X86_PASSES_H

#include "Target.h"
#include "X86/ISA.h"

namespace fpchain::x86 {

// Conventions.cpp
bool changesConvention(llvm::CallingConv::ID Convention,
                       const llvm::AttributeList &Attributes,
                       const llvm::Function &In, const ISA &I);
void bypassPLT(llvm::Function &F, const ISA &I);
void freeFrameRegister(llvm::MachineFunction &MF, const ISA &I);
void renameHiPEStackCheck(llvm::MachineFunction &MF, const ISA &I);
bool growsHiPEStack(const llvm::MachineInstr &MI);

// Decoder.cpp
std::unique_ptr<Decoder> createDecoder(const ISA &I);

// InlineAsm.cpp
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

// Record.cpp
/// Whether one lies between the stack pointer and the return address on entry.
bool receivesErrorCode(const llvm::Function &F);
void linkForTailCalls(llvm::MachineFunction &MF);
void copyReturnAddress(llvm::MachineFunction &MF, const ISA &I);
void untagAsyncRecord(llvm::MachineFunction &MF, const ISA &I);
void describeRetpolineThunk(llvm::MachineFunction &MF, const ISA &I);

} // namespace fpchain::x86

#endif
