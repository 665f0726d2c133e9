// The steps that AArch64Target.cpp puts in order, by the file that has each.
#ifndef FPCHAIN_AARCH64_H
#define FPCHAIN_AARCH64_H

#include "AArch64/AArch64ISA.h"
#include "Target.h"

namespace fpchain::aarch64 {

// AArch64Conventions.cpp
void markGHCTailCalls(llvm::Function &F);
void lowerGHCCalls(llvm::MachineFunction &MF, const ISA &I);
void restoreBasePointer(llvm::MachineFunction &MF, const ISA &I);

// AArch64InlineAsm.cpp
bool namesFrameRegister(llvm::StringRef Name);
AsmEffect effectOf(const AsmStatement &Statement);
void prepareBorrowingAsm(llvm::Function &F, const Target &T);
void saveAroundBorrowingAsm(llvm::MachineFunction &MF, const ISA &I);
void allowFrameRegisterClobbers(llvm::MachineFunction &MF, const ISA &I);

// AArch64Frames.cpp
void countHiddenCalls(llvm::MachineFunction &MF, const ISA &I);
void linkBeforeScalableProbes(llvm::MachineFunction &MF);
bool hasScalableObjects(const llvm::MachineFunction &MF);
void saveVectorsHighest(llvm::MachineFunction &MF);
void keepSavesInPlace(llvm::MachineFunction &MF);
void describeReloadsInTime(llvm::MachineFunction &MF, const ISA &I);

/// How far the CFA lies above x29, once the function has a prologue.
std::optional<int64_t> distanceToCFA(const llvm::MachineFunction &MF,
                                     const ISA &I);

// AArch64TailCalls.cpp
void reserveWhatCalleesPop(llvm::MachineFunction &MF);
void undoPopsAtOnce(llvm::MachineFunction &MF);
void authenticateWithEntrySP(llvm::MachineFunction &MF, const ISA &I);

// AArch64Verifier.cpp
void verify(const llvm::MachineFunction &MF, const ISA &I);

} // namespace fpchain::aarch64

#endif
