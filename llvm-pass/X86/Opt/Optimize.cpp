#include "X86/Opt/Optimize.h"
#include "Opt/Passes.h"
#include "X86/Opt/Frame.h"
#include "X86/Opt/StackModel.h"
#include "X86/Opt/TailCallTargets.h"

#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace fpchain;

/// Hardening against load value injection turns each return into a pop and a
/// jump, through a register that it picks after the unwind table is written.
static bool rewritesReturns(const MachineFunction &MF) {
  StringRef Features =
      MF.getFunction().getFnAttribute("target-features").getValueAsString();
  auto Hardens = [](StringRef List) {
    return List.contains("+lvi-cfi") || List.contains("+seses");
  };
  return Hardens(Features) || Hardens(MF.getTarget().getTargetFeatureString());
}

/// At -Oz LLVM later turns these into a push and a pop, which it describes only
/// in a function that has no frame register.
static bool pushesConstants(const MachineFunction &MF) {
  const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
  return MF.getFunction().hasMinSize() &&
         any_of(MF, [&](const MachineBasicBlock &MBB) {
           return any_of(MBB, [&](const MachineInstr &MI) {
             return TII.getName(MI.getOpcode()).ends_with("ImmSExti8");
           });
         });
}

namespace {
struct X86Optimizer {
  static constexpr StringLiteral Name = "x86";
  using Machine = x86::Machine;
  using Frame = x86::Frame;
  static constexpr auto model = x86::createStackModel;

  static bool suits(const MachineFunction &MF) {
    const Function &F = MF.getFunction();
    return MF.getTarget().getTargetTriple().isArch64Bit() &&
           !F.hasFnAttribute(Attribute::NoRedZone) &&
           !F.hasFnAttribute("no_caller_saved_registers") &&
           !rewritesReturns(MF) &&
           (framesOf(F) == Frames::All || !pushesConstants(MF));
  }
};

struct LoadTailCallTargets {
  static constexpr StringLiteral Argument = "tail-call-targets",
                                 Name = "load tail calls' targets";
  static constexpr bool ChangesFlow = false;
  x86::ISA I;

  static bool wants(const MachineFunction &MF) {
    return isCompiled(MF.getFunction());
  }
  explicit LoadTailCallTargets(const TargetMachine &TM) : I(TM) {}
  bool run(MachineFunction &MF) const { return loadTailCallTargets(MF, I); }
};
using TailCallPass = opt::JobPass<X86Optimizer, LoadTailCallTargets>;
} // namespace

void x86::initializeOptimizerPasses(PassRegistry &Registry) {
  TailCallPass::enter(Registry);
  opt::Passes<X86Optimizer>::enter(Registry);
}

void x86::addOptimizerPasses(TargetPassConfig &Config) {
  if (Config.getOptLevel() == CodeGenOptLevel::None)
    return;
  Config.insertPass(&ShrinkWrapID, &TailCallPass::ID);
  opt::Passes<X86Optimizer>::add(Config);
}
