// x86-64 and i386: the order in which the parts of this folder run.
#include "Diagnostics.h"
#include "Target.h"
#include "X86/X86Conventions.h"
#include "X86/X86FrameState.h"
#include "X86/X86Frames.h"
#include "X86/X86InlineAsm.h"
#include "X86/X86TailCalls.h"

#include "llvm/IR/Function.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::x86;

namespace {
class X86Target final : public fpchain::Target {
public:
  explicit X86Target(TargetMachine &TM) : Target(TM), I(TM), Lender(*this, I) {}

  fpchain_layout layout(const Function *) const override {
    return I.Is64Bit ? FPCHAIN_LAYOUT_X86_64 : FPCHAIN_LAYOUT_I386;
  }
  bool namesFrameRegister(StringRef Name, fpchain_layout) const override {
    return x86::namesFrameRegister(Name);
  }
  AsmEffect effectOf(const AsmStatement &Statement,
                     fpchain_layout) const override {
    return x86::effectOf(Statement);
  }
  bool changesConvention(CallingConv::ID Convention,
                         const AttributeList &Attributes,
                         const Function &In) const override {
    return x86::changesConvention(Convention, Attributes, In, I);
  }

  void beforeSelection(Function &F) override {
    mendMustTailCalls(F, I);
    bypassPLT(F, I);
    splitInvokes(F, *this);
    Lender.beforeSelection(F);
  }

  void afterSelection(MachineFunction &MF) override {
    rejoinInvokes(MF, I);
    freeFrameRegister(MF, I);
    checkTailCalls(MF, I);
    Lender.afterSelection(MF);
  }

  void beforeLayout(MachineFunction &MF) override {
    alignForVectorSaves(MF);
    Popping.collect(MF);
    Lender.beforeLayout(MF);
  }

  void afterLayout(MachineFunction &MF) override {
    Lender.afterLayout();
    Popping.describe(MF, I);
    keepArgumentsOnUnwind(MF);
    untagAsyncRecord(MF, I);
    mendAsyncEpilogues(MF, I);
    copyReturnAddress(MF, I);
    renameHiPEStackCheck(MF, I);
  }

  StringRef lastPass() const override { return "cfi-instr-inserter"; }

  void finish(MachineFunction &MF) override {
    FrameAnalysis Frame(MF, I);
    if (verify(MF, Frame))
      correctUnwindInfo(MF, Frame, I);
  }

  void finishNaked(MachineFunction &MF) override {
    if (isRetpolineThunk(MF.getFunction())) {
      MF.getFunction().setUWTableKind(UWTableKind::Async);
      describeRetpolineThunk(MF, I);
    }
  }

private:
  ISA I;
  AsmLender Lender;
  PoppingCalls Popping;
};
} // namespace

std::unique_ptr<fpchain::Target> fpchain::createX86Target(TargetMachine &TM) {
  const Triple &TT = TM.getTargetTriple();
  if (!TT.isOSBinFormatELF() || TT.isOSWindows() || TT.isX32())
    return nullptr;
  return std::make_unique<X86Target>(TM);
}
