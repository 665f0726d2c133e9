// Workarounds for LLVM. Each has a file here, which opens with the fault and
// runs only in the versions that it names with inLLVM. So under a new version
// all are off, and the tests tell which are still needed.
#ifndef FPCHAIN_COMPAT_COMPAT_H
#define FPCHAIN_COMPAT_COMPAT_H

#include "Compat/API.h"
#include "Diagnostics.h"
#include "Names.h"
#include "Policy.h"
#include "Target.h"

#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/Target/TargetMachine.h"

namespace fpchain {
namespace aarch64 {
struct ISA;
} // namespace aarch64
namespace arm {
struct Frame;
struct ISA;
} // namespace arm
namespace x86 {
struct ISA;
} // namespace x86
} // namespace fpchain

namespace fpchain::compat {

constexpr bool inLLVM(int First, int Last) {
  return First <= LLVM_VERSION_MAJOR && LLVM_VERSION_MAJOR <= Last;
}

// Before instruction selection.
void keepSavesUnderIPRA(llvm::Module &M, const llvm::TargetMachine &TM);
void linkForLazySaves(llvm::Function &F);
void mendMustTailCalls(llvm::Function &F, const llvm::TargetMachine &TM);
void restoreStackPointerInPads(llvm::Function &F);
void splitInvokes(llvm::Function &F, const Target &T);
void unlinkBranchFunnel(llvm::Function &F);

class FastISelSwitch {
public:
  void beforeSelection(const llvm::Function &F, llvm::TargetMachine &TM);
  void afterSelection(llvm::TargetMachine &TM);

private:
  struct Settings {
    bool Enabled, WantedAtO0;
  };
  std::optional<Settings> Was; ///< while it is turned off
};

// After it.
void checkMustTailCalls(const llvm::MachineFunction &MF);
void checkPoppedBytes(const llvm::MachineFunction &MF, const x86::ISA &I);
void claimRecord(llvm::MachineFunction &MF);
void keepTailCallTargets(llvm::MachineFunction &MF, const aarch64::ISA &I);
void mendCalleePops(llvm::MachineFunction &MF);
void rejoinInvokes(llvm::MachineFunction &MF, const x86::ISA &I);

// Before frame layout.
void alignForVectorSaves(llvm::MachineFunction &MF);
void countHiddenCalls(llvm::MachineFunction &MF, const aarch64::ISA &I);
void keepPrologueBySignature(llvm::MachineFunction &MF);
void linkBeforeScalableProbes(llvm::MachineFunction &MF);
void preserveUnderIPRA(llvm::MachineFunction &MF, llvm::MCRegister FP);
void savePrologueScratch(llvm::MachineFunction &MF);
void saveVectorsHighest(llvm::MachineFunction &MF);
void undoPopsAtOnce(llvm::MachineFunction &MF);
void withdrawClaim(llvm::Function &F);

class PoppingCalls {
public:
  void collect(llvm::MachineFunction &MF);
  void describe(llvm::MachineFunction &MF, const x86::ISA &I);

private:
  llvm::SmallVector<std::pair<llvm::MachineInstr *, int64_t>> Calls;
};

// After it.
void authenticateWithEntrySP(llvm::MachineFunction &MF, const aarch64::ISA &I);
void expandLongJumps(const arm::Frame &F);
void hoistAdjustments(llvm::MachineFunction &MF, const x86::ISA &I);
void keepArgumentsOnUnwind(llvm::MachineFunction &MF);
void keepSavesInPlace(llvm::MachineFunction &MF);
void mendAsyncEpilogues(llvm::MachineFunction &MF, const x86::ISA &I);
void restoreBasePointer(llvm::MachineFunction &MF, const aarch64::ISA &I);
void unlinkBeforePop(const arm::Frame &F, llvm::MachineInstr &Pop);

// On finished code.
void addEHFrame(llvm::AsmPrinter &Printer, const arm::ISA &I);
void correctRealignedEpilogue(llvm::MachineBasicBlock &MBB, const x86::ISA &I);
void takeOverLinks(const arm::Frame &F);

} // namespace fpchain::compat

#endif
