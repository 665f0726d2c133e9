// AArch64: the order in which the parts of this folder run.
//
// LLVM's own frame lowering makes good records. Where it declines to, this
// changes what it is told about the function for as long as it is looking.
#include "AArch64/AArch64.h"
#include "Diagnostics.h"
#include "Policy.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::aarch64;

namespace {
class AArch64Target final : public fpchain::Target {
public:
  explicit AArch64Target(TargetMachine &TM) : Target(TM), I(TM) {}

  fpchain_layout layout(const Function *) const override {
    return FPCHAIN_LAYOUT_AARCH64;
  }
  bool namesFrameRegister(StringRef Name, fpchain_layout) const override {
    return aarch64::namesFrameRegister(Name);
  }
  AsmEffect effectOf(const AsmStatement &Statement,
                     fpchain_layout) const override {
    return aarch64::effectOf(Statement);
  }
  bool changesConvention(CallingConv::ID Convention, const AttributeList &,
                         const Function &) const override {
    return Convention == CallingConv::GHC;
  }

  void beforeSelection(Function &F) override {
    markGHCTailCalls(F);
    prepareBorrowingAsm(F, *this);
    // That call appears after frame layout, and LLVM forgets to save x30 for
    // it.
    if (F.hasFnAttribute("aarch64_new_za") ||
        F.hasFnAttribute("aarch64_new_zt0"))
      strengthen(F, Frames::All, "it may call to save its caller's SME state");
  }

  void afterSelection(MachineFunction &MF) override {
    lowerGHCCalls(MF, I);
    reserveWhatCalleesPop(MF);
    // ghccc gets no prologue. preserve_none does, and saves only x29 and x30.
    Function &F = MF.getFunction();
    if (F.getCallingConv() == CallingConv::GHC) {
      F.setCallingConv(CallingConv::PreserveNone);
      DisguisedGHC.insert(&F);
      // The list has to outlast the disguise.
      MF.getRegInfo().setCalleeSavedRegs({MCPhysReg(I.LR), MCPhysReg(I.FP)});
      remark(F, "Convention", "has a frame, and keeps x29, though it is ghccc");
    }
  }

  void beforeLayout(MachineFunction &MF) override {
    Function &F = MF.getFunction();
    countHiddenCalls(MF, I);
    linkBeforeScalableProbes(MF);
    // A path that skips the epilogue would not pop the stack arguments.
    bool Pops = guaranteesTailCalls(F.getCallingConv(), TM) &&
                MF.getFrameInfo().getNumFixedObjects();
    if (framesOf(F) == Frames::All || Pops)
      undoShrinkWrapping(MF);
    undoPopsAtOnce(MF);
    saveVectorsHighest(MF);
    // Swift tags the saved x29 with bit 60, which ends a plain walk.
    SwiftTag = std::exchange(TM.Options.SwiftAsyncFramePointer,
                             SwiftAsyncFramePointerMode::Never);
    if (F.getAttributes().hasAttrSomewhere(Attribute::SwiftAsync))
      remark(F, "SwiftAsync", "its record is not tagged as an async frame");
    // Under minsize the unwind tables are right only at calls, and the prologue
    // may become a call to a shared helper.
    HadMinSize = F.hasMinSize();
    if (HadMinSize)
      F.removeFnAttr(Attribute::MinSize);
  }

  void afterLayout(MachineFunction &MF) override {
    TM.Options.SwiftAsyncFramePointer = SwiftTag;
    if (HadMinSize)
      MF.getFunction().addFnAttr(Attribute::MinSize);
    keepSavesInPlace(MF);
    authenticateWithEntrySP(MF, I);
    restoreBasePointer(MF, I);
    saveAroundBorrowingAsm(MF, I);
  }

  StringRef lastPass() const override { return "unpack-mi-bundles"; }

  void finish(MachineFunction &MF) override {
    verify(MF, I);
    describeReloadsInTime(MF, I);
    allowFrameRegisterClobbers(MF, I);
    if (DisguisedGHC.erase(&MF.getFunction()))
      MF.getFunction().setCallingConv(CallingConv::GHC);
  }

private:
  ISA I;
  SmallPtrSet<const Function *, 8> DisguisedGHC;
  SwiftAsyncFramePointerMode SwiftTag = SwiftAsyncFramePointerMode::Never;
  bool HadMinSize = false;
};
} // namespace

std::unique_ptr<fpchain::Target>
fpchain::createAArch64Target(TargetMachine &TM) {
  const Triple &TT = TM.getTargetTriple();
  if (TT.isOSWindows() || TT.getEnvironment() == Triple::GNUILP32 ||
      !(TT.isOSBinFormatELF() || TT.isOSBinFormatMachO()))
    return nullptr;
  return std::make_unique<AArch64Target>(TM);
}
