// The steps that Target.cpp puts in order, by the file that has each.
#ifndef FPCHAIN_AARCH64_PASSES_H
#define FPCHAIN_AARCH64_PASSES_H

#include "AArch64/ISA.h"
#include "Target.h"
#include "llvm/Target/TargetOptions.h"

namespace fpchain::aarch64 {

// Conventions.cpp
void markGHCTailCalls(llvm::Function &F);
void lowerGHCCalls(llvm::MachineFunction &MF, const ISA &I);

// Decoder.cpp
std::unique_ptr<Decoder> createDecoder(const ISA &I);
/// Follows x19 to x28 too, for a frame that has no directives of LLVM's.
std::unique_ptr<Decoder> createWideDecoder(const ISA &I);

// InlineAsm.cpp
bool namesFrameRegister(llvm::StringRef Name);
AsmEffect effectOf(const AsmStatement &Statement);
void prepareBorrowingAsm(llvm::Function &F, const Target &T);
void saveAroundBorrowingAsm(llvm::MachineFunction &MF, const ISA &I);
void allowFrameRegisterClobbers(llvm::MachineFunction &MF, const ISA &I);

// Record.cpp
/// Keeps the settings that are hidden from frame layout.
class RecordPlanner {
public:
  void beforeLayout(llvm::MachineFunction &MF, llvm::TargetMachine &TM);
  void afterLayout(llvm::MachineFunction &MF, llvm::TargetMachine &TM) const;

private:
  llvm::SwiftAsyncFramePointerMode SwiftTag{};
  bool HadMinSize = false;
};

} // namespace fpchain::aarch64

#endif
