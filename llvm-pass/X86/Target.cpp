// x86-64 and i386: the order in which the parts of this folder run.
#include "Compat/Compat.h"
#include "Frame/Analysis.h"
#include "Opt/Choose.h"
#include "X86/Opt/Optimize.h"
#include "X86/Passes.h"

#include "llvm/IR/Function.h"
#include "llvm/PassRegistry.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::x86;

[[gnu::constructor]] static void registerOptimizer() {
  initializeOptimizerPasses(*PassRegistry::getPassRegistry());
}

namespace {
class X86Target final : public fpchain::Target {
public:
  explicit X86Target(TargetMachine &TM) : Target(TM), I(TM), Lender(*this, I) {
    Decode = createDecoder(I);
  }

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
    compat::mendMustTailCalls(F, TM);
    compat::unlinkBranchFunnel(F);
    bypassPLT(F, I);
    compat::splitInvokes(F, *this);
    Lender.beforeSelection(F);
  }

  void afterSelection(MachineFunction &MF) override {
    compat::rejoinInvokes(MF, I);
    freeFrameRegister(MF, I);
    if (guaranteesTailCalls(MF.getFunction().getCallingConv(), TM)) {
      compat::checkPoppedBytes(MF, I);
      compat::checkMustTailCalls(MF);
      linkForTailCalls(MF);
    }
    Lender.afterSelection(MF);
    compat::claimRecord(MF);
  }

  void beforeLayout(MachineFunction &MF) override {
    compat::withdrawClaim(MF.getFunction());
    compat::preserveUnderIPRA(MF, I.FP);
    compat::alignForVectorSaves(MF);
    Popping.collect(MF);
    Lender.beforeLayout(MF);
  }

  void afterLayout(MachineFunction &MF) override {
    Lender.afterLayout();
    compat::hoistAdjustments(MF, I);
    Popping.describe(MF, I);
    compat::keepArgumentsOnUnwind(MF);
    untagAsyncRecord(MF, I);
    compat::mendAsyncEpilogues(MF, I);
    copyReturnAddress(MF, I);
    renameHiPEStackCheck(MF, I);
  }

  StringRef lastPass() const override { return "cfi-instr-inserter"; }

  void addPasses(TargetPassConfig &Config) override {
    addOptimizerPasses(Config);
  }

  void describe(const FrameAnalysis &Frame) override {
    MachineFunction &MF = Frame.MF;
    // The optimizer writes exact tables, as its final check proves.
    if (opt::isChosen(MF))
      return;
    // An interrupt frame is no call frame, and LLVM's offsets are not from it.
    if (MF.getFunction().getCallingConv() == CallingConv::X86_INTR)
      return;
    if (none_of(MF.getFrameInstructions(), [](const MCCFIInstruction &CFI) {
          return CFI.getOperation() == MCCFIInstruction::OpEscape;
        }))
      return Target::describe(Frame);
    for (MachineBasicBlock &MBB : MF)
      compat::correctRealignedEpilogue(MBB, I);
  }

  void finishNaked(MachineFunction &MF) override {
    describeRetpolineThunk(MF, I);
  }

private:
  ISA I;
  AsmLender Lender;
  compat::PoppingCalls Popping;
};
} // namespace

std::unique_ptr<fpchain::Target> fpchain::createX86Target(TargetMachine &TM) {
  const Triple &TT = TM.getTargetTriple();
  if (!TT.isOSBinFormatELF() || TT.isOSWindows() || TT.isX32())
    return nullptr;
  return std::make_unique<X86Target>(TM);
}
