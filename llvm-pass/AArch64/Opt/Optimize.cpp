#include "AArch64/Opt/Optimize.h"
#include "AArch64/Opt/Frame.h"
#include "AArch64/Opt/Outliner.h"
#include "AArch64/Opt/StackModel.h"
#include "AArch64/Passes.h"
#include "Compat/API.h"
#include "Frame/State.h"
#include "Names.h"
#include "Opt/Passes.h"

#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace fpchain;

static bool savesOnlyGeneralRegisters(const MachineFunction &MF) {
  const MachineRegisterInfo &MRI = MF.getRegInfo();
  for (const MCPhysReg *Reg = MRI.getCalleeSavedRegs(); *Reg; ++Reg)
    if (is_contained("DQZP", *MRI.getTargetRegisterInfo()->getName(*Reg)) &&
        MRI.isPhysRegModified(*Reg))
      return false;
  return true;
}

/// Each of these has LLVM add to the frame, or name its instructions.
static bool decoratesFrame(const Function &F) {
  return F.hasFnAttribute(Attribute::ShadowCallStack) ||
         F.hasFnAttribute(Attribute::SanitizeMemTag) ||
         F.hasFnAttribute("branch-protection-pauth-lr") ||
         F.hasFnAttribute("ptrauth-returns") ||
         F.getAttributes().hasAttrSomewhere(Attribute::SwiftAsync);
}

namespace {
struct AArch64Optimizer {
  static constexpr StringLiteral Name = "aarch64";
  using Machine = aarch64::Machine;
  using Frame = aarch64::Frame;
  static constexpr auto model = aarch64::createStackModel;

  /// Apple's compact unwind tables know only whole frames.
  static bool suits(const MachineFunction &MF) {
    const MachineFrameInfo &MFI = MF.getFrameInfo();
    // Only a path with a record is signed.
    if (aarch64::signsLeaves(MF.getFunction()) &&
        framesOf(MF.getFunction()) != Frames::All)
      return false;
    return MF.getTarget().getTargetTriple().isOSBinFormatELF() &&
           !MFI.isReturnAddressTaken() && !compat::hasScalableObjects(MFI) &&
           !decoratesFrame(MF.getFunction()) && savesOnlyGeneralRegisters(MF);
  }
};

struct FenceOutliner {
  static constexpr StringLiteral Argument = "fence-outliner",
                                 Name = "keep frames from the outliner";
  static constexpr bool ChangesFlow = false;
  aarch64::Machine A64;
  std::unique_ptr<Decoder> Decode;

  static bool wants(MachineFunction &MF) {
    return isCompiled(MF.getFunction()) && aarch64::admitToOutliner(MF);
  }
  explicit FenceOutliner(const TargetMachine &TM)
      : A64(TM), Decode(createDecoder(A64)) {}
  bool run(MachineFunction &MF) const {
    fenceOutliner(MF, *Decode, A64);
    return true;
  }
};

struct AdoptFragments {
  static constexpr StringLiteral Argument = "adopt-fragments",
                                 Name = "adopt outlined fragments";
  static constexpr bool ChangesFlow = false;
  aarch64::Machine A64;

  static bool wants(const MachineFunction &MF) {
    return isCompiled(MF.getFunction()) &&
           (MF.isOutlined() || !MF.getFunction().hasFnAttribute("nooutline"));
  }
  explicit AdoptFragments(const TargetMachine &TM) : A64(TM) {}
  bool run(MachineFunction &MF) const {
    adoptFragments(MF, A64);
    return true;
  }
};

using FencePass = opt::JobPass<AArch64Optimizer, FenceOutliner>;
using AdoptPass = opt::JobPass<AArch64Optimizer, AdoptFragments>;
} // namespace

void aarch64::initializeOptimizerPasses(PassRegistry &Registry) {
  opt::Passes<AArch64Optimizer>::enter(Registry);
  FencePass::enter(Registry);
  AdoptPass::enter(Registry);
}

void aarch64::addOptimizerPasses(TargetPassConfig &Config) {
  if (Config.getOptLevel() == CodeGenOptLevel::None)
    return;
  opt::Passes<AArch64Optimizer>::add(Config);
  priceFragments();
  // These two are on either side of the outliner, where that runs at all.
  Config.insertPass(&LiveDebugValuesID, &FencePass::ID);
  Config.insertPass(passNamed("aarch64-ptrauth"), &AdoptPass::ID);
}
