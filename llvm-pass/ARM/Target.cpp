// ARM, Thumb-2 and Thumb-1: what is refused, and the order in which the parts
// of this folder run.
#include "ARM/Passes.h"
#include "Compat/Compat.h"
#include "Frame/Analysis.h"

#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::arm;

/// This feature moves Thumb's frame register from r7 to r11.
static void chooseStockRegister(Function &F, fpchain_layout Layout,
                                const TargetMachine &TM) {
  Attribute Own = F.getFnAttribute("target-features");
  StringRef Features =
      Own.isValid() ? Own.getValueAsString() : TM.getTargetFeatureString();
  size_t Last = Features.rfind("aapcs-frame-chain");
  bool Has = Last != StringRef::npos && Last && Features[Last - 1] == '+';
  bool Wants = Layout != FPCHAIN_LAYOUT_ARM_R7;
  if (Has != Wants)
    F.addFnAttr("target-features", (Features + (Features.empty() ? "" : ",") +
                                    (Wants ? "+" : "-") + "aapcs-frame-chain")
                                       .str());
}

static bool usesGHC(const Function &F) {
  return usesConvention(
      F, [](CallingConv::ID C) { return C == CallingConv::GHC; });
}

/// Why \p F cannot have \p Layout, or null.
static const char *obstacleTo(const Function &F, fpchain_layout Layout,
                              const ISA &I) {
  InstructionSet Set = I.instructionSetOf(*I.TM.getSubtargetImpl(F));
  bool Apple = I.TM.getTargetTriple().isOSDarwin();
  if (Apple && Layout != FPCHAIN_LAYOUT_ARM_R7)
    return "is for an Apple system, whose ABI requires --arm-record=r7";
  if (Layout == FPCHAIN_LAYOUT_ARM_APCS && Set == InstructionSet::Thumb1)
    return "is Thumb-1, which cannot address a frame from an apcs record; "
           "use -marm, --arm-record=aapcs or --arm-record=r7";
  if (Layout == FPCHAIN_LAYOUT_ARM_APCS &&
      F.hasFnAttribute("sign-return-address") &&
      F.getFnAttribute("sign-return-address").getValueAsString() != "none")
    return "signs its return address in r12, which an apcs record also saves; "
           "use --arm-record=aapcs or --arm-record=r7";
  if (Layout == FPCHAIN_LAYOUT_ARM_R7 && Set == InstructionSet::ARM && !Apple &&
      I.TM.Options.EnableIPRA)
    return "cannot link through r7 in ARM state with interprocedural register "
           "allocation";
  if (Set == InstructionSet::Thumb1 && usesGHC(F))
    return "uses ghccc, which needs ARM or Thumb-2";
  if (F.hasFnAttribute("cmse_nonsecure_entry") ||
      hasCall(F, [](const CallBase &Call) {
        return Call.hasFnAttr("cmse_nonsecure_call");
      }))
    return "crosses a CMSE security boundary, which the frame chain must not; "
           "annotate it with FPCHAIN_FRAMES(\"off\")";
  return nullptr;
}

/// LLVM takes r6 to address a frame that is both realigned and dynamic, or that
/// is large and dynamic in Thumb.
static void checkBasePointer(const Frame &F) {
  const Function &IR = F.MF.getFunction();
  if (!F.MF.getRegInfo().isReserved(F.I.R[6]))
    return;
  if (usesGHC(IR))
    refuse(IR, "needs r6 to address its dynamic frame, and ghccc passes an "
               "argument there");
  // That dispatch recomputes r6 from LLVM's frame pointer, too late to rebase.
  if (F.bias() || F.isSwapped())
    for (const MachineBasicBlock &MBB : F.MF)
      for (const MachineInstr &MI : MBB)
        if (MI.getOpcode() == F.I.Int_eh_sjlj_dispatchsetup)
          refuse(MI, "has a dynamic frame and setjmp/longjmp exceptions; use "
                     "--arm-record=aapcs");
}

namespace {
class ARMTarget final : public fpchain::Target {
public:
  explicit ARMTarget(TargetMachine &TM) : Target(TM), I(TM), Rebase(I) {
    Decode = createDecoder(I);
  }

  fpchain_layout layout(const Function *F) const override {
    if (std::optional<fpchain_layout> Chosen =
            F ? armRecordOf(*F) : std::nullopt)
      return *Chosen;
    const Triple &TT = TM.getTargetTriple();
    if (TT.isOSDarwin())
      return FPCHAIN_LAYOUT_ARM_R7;
    return TT.isOSLinux() ? FPCHAIN_LAYOUT_ARM_APCS : FPCHAIN_LAYOUT_ARM_AAPCS;
  }
  bool namesFrameRegister(StringRef Name,
                          fpchain_layout Layout) const override {
    return arm::namesFrameRegister(Name, Layout);
  }
  AsmEffect effectOf(const AsmStatement &Statement,
                     fpchain_layout Layout) const override {
    return arm::effectOf(Statement, Layout);
  }
  bool changesConvention(CallingConv::ID Convention, const AttributeList &,
                         const Function &) const override {
    return Convention == CallingConv::GHC;
  }

  // Early, so that no subtarget is built for the features as they were.
  void prepareModule(Module &M) override {
    LastObstacle = nullptr;
    for (Function &F : M)
      if (!F.isDeclaration() && framesOf(F) != Frames::Off) {
        chooseStockRegister(F, layout(&F), TM);
        if (TM.getMCAsmInfo()->getExceptionHandlingType() ==
            ExceptionHandling::DwarfCFI)
          F.setUWTableKind(UWTableKind::Async);
      }
  }

  void beforeSelection(Function &F) override {
    fpchain_layout Layout = layout(&F);
    chooseStockRegister(F, Layout, TM);
    const char *Obstacle = obstacleTo(F, Layout, I);
    // Most obstacles come from a flag, and would repeat for every function.
    if (Obstacle && Obstacle != std::exchange(LastObstacle, Obstacle))
      refuse(F, Obstacle);
    FastISel.beforeSelection(F, TM);
    if (Obstacle || !checkAsmOperands(F, Layout))
      weaken(F, Frames::Off, "it is refused");
    else
      lowerFrameAddresses(F, Layout);
  }

  void afterSelection(MachineFunction &MF) override {
    FastISel.afterSelection(TM);
    Frame F = frameOf(MF);
    freeFrameRegister(F);
    compat::mendCalleePops(MF);
    if (F.isSwapped())
      swapBeforeAllocation(F);
  }

  void beforeLayout(MachineFunction &MF) override {
    Frame F = frameOf(MF);
    checkBasePointer(F);
    IsDisguised = MF.getFunction().getCallingConv() == CallingConv::GHC;
    if (IsDisguised)
      disguiseGHCFunction(F);
    // With no unwind table, a function that never returns saves no register.
    Tables = MF.getFunction().getUWTableKind();
    MF.getFunction().setUWTableKind(UWTableKind::Async);
    compat::undoPopsAtOnce(MF);
    noteCalleePops(F);
    planRecord(F);
  }

  void afterLayout(MachineFunction &MF) override {
    Frame F = frameOf(MF);
    MF.getFunction().setUWTableKind(Tables);
    if (std::exchange(IsDisguised, false))
      revealGHCFunction(F);
    Rebase.run(F);
    if (F.isSwapped())
      swapAfterLayout(F);
    buildRecord(F);
    lendFrameRegister(F);
    compat::expandLongJumps(F);
  }

  // The last pass before the if-converter that every pipeline has.
  StringRef latePass() const override { return "arm-pseudo"; }
  void late(MachineFunction &MF) override {
    keepFramesUnconditional(frameOf(MF));
  }

  StringRef lastPass() const override { return "arm-low-overhead-loops"; }
  void describe(const FrameAnalysis &Analysis) override {
    // Mach-O derives its compact tables from directives that it knows.
    if (TM.getTargetTriple().isOSBinFormatELF())
      writeUnwindInfo(Analysis, StockDirectives::Replaced);
    else
      removeNotes(Analysis.MF);
  }
  void finish(MachineFunction &MF) override {
    if (Frame F = frameOf(MF); F.isSwapped())
      compat::takeOverLinks(F);
  }

  void attach(AsmPrinter &Printer) override { compat::addEHFrame(Printer, I); }

private:
  Frame frameOf(MachineFunction &MF) const {
    return {MF, I, layout(&MF.getFunction())};
  }

  ISA I;
  Rebaser Rebase;
  compat::FastISelSwitch FastISel;
  // What the function was before frame layout.
  UWTableKind Tables = UWTableKind::None;
  bool IsDisguised = false;
  const char *LastObstacle = nullptr;
};
} // namespace

std::unique_ptr<fpchain::Target> fpchain::createARMTarget(TargetMachine &TM) {
  if (TM.getTargetTriple().isOSBinFormatCOFF())
    return nullptr;
  return std::make_unique<ARMTarget>(TM);
}
