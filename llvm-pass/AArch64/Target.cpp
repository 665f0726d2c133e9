// AArch64: the order in which the parts of this folder run.
#include "AArch64/Opt/Optimize.h"
#include "AArch64/Passes.h"
#include "Compat/Compat.h"
#include "Frame/Analysis.h"
#include "Opt/Choose.h"

#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/PassRegistry.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::aarch64;

[[gnu::constructor]] static void registerOptimizer() {
  initializeOptimizerPasses(*PassRegistry::getPassRegistry());
}

namespace {
class AArch64Target final : public fpchain::Target {
public:
  explicit AArch64Target(TargetMachine &TM) : Target(TM), I(TM) {
    Decode = createDecoder(I);
  }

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
    compat::linkForLazySaves(F);
  }

  void afterSelection(MachineFunction &MF) override {
    lowerGHCCalls(MF, I);
    compat::keepTailCallTargets(MF, I);
    compat::mendCalleePops(MF);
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
    compat::countHiddenCalls(MF, I);
    compat::keepPrologueBySignature(MF);
    compat::linkBeforeScalableProbes(MF);
    compat::undoPopsAtOnce(MF);
    compat::savePrologueScratch(MF);
    compat::saveVectorsHighest(MF);
    Record.beforeLayout(MF, TM);
  }

  void afterLayout(MachineFunction &MF) override {
    Record.afterLayout(MF, TM);
    compat::keepSavesInPlace(MF);
    compat::authenticateWithEntrySP(MF, I);
    compat::restoreBasePointer(MF, I);
    saveAroundBorrowingAsm(MF, I);
  }

  StringRef lastPass() const override { return "unpack-mi-bundles"; }

  void addPasses(TargetPassConfig &Config) override {
    addOptimizerPasses(Config);
  }

  const Decoder &decoderFor(const MachineFunction &MF) override {
    if (!opt::isChosen(MF))
      return *Decode;
    if (!WideDecode)
      WideDecode = createWideDecoder(I);
    return *WideDecode;
  }

  void describe(const FrameAnalysis &Frame) override {
    writeUnwindInfo(Frame, opt::isChosen(Frame.MF)
                               ? StockDirectives::Replaced
                               : StockDirectives::Corrected);
  }

  void finish(MachineFunction &MF) override {
    allowFrameRegisterClobbers(MF, I);
    if (DisguisedGHC.erase(&MF.getFunction()))
      MF.getFunction().setCallingConv(CallingConv::GHC);
  }

private:
  ISA I;
  SmallPtrSet<const Function *, 8> DisguisedGHC;
  RecordPlanner Record;
  std::unique_ptr<Decoder> WideDecode;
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
