#include "Opt/Choose.h"
#include "Compat/API.h"
#include "InlineAsm.h"
#include "Policy.h"
#include "Target.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace fpchain;

static bool hasAny(const Function &F, ArrayRef<Attribute::AttrKind> Kinds) {
  return any_of(Kinds, [&](auto Kind) { return F.hasFnAttribute(Kind); });
}

static bool isWanted(const MachineFunction &MF) {
  const Function &F = MF.getFunction();
  return optimizesFrames(F) && framesOf(F) >= Frames::Calls &&
         !F.hasOptNone() && MF.getSubtarget().getFrameLowering()->hasFP(MF);
}

/// Whether the return address stays put, and the C convention's scratch
/// registers are the function's to use.
static bool hasPlainConvention(const MachineFunction &MF) {
  const Function &F = MF.getFunction();
  // Allocation across procedures lets a local function save nothing.
  if (MF.getTarget().Options.EnableIPRA &&
      TargetFrameLowering::isSafeForNoCSROpt(F))
    return false;
  return is_contained({CallingConv::C, CallingConv::Fast, CallingConv::GHC},
                      F.getCallingConv()) &&
         !guaranteesTailCalls(F.getCallingConv(), MF.getTarget());
}

/// Before frame layout, only a register variable does. What it reaches by an
/// offset could not be told from a local afterwards.
static bool namesFrameRegister(const MachineFunction &MF) {
  const MachineRegisterInfo &MRI = MF.getRegInfo();
  return any_of(
      MRI.use_nodbg_operands(MRI.getTargetRegisterInfo()->getFrameRegister(MF)),
      [](const MachineOperand &MO) { return !MO.isImplicit(); });
}

/// Whether only the function's own instructions look at its frame, and they
/// show it in their operands.
static bool hasPrivateFrame(const MachineFunction &MF) {
  const MachineFrameInfo &MFI = MF.getFrameInfo();
  return !MFI.isFrameAddressTaken() && !namesFrameRegister(MF) &&
         !MFI.hasStackMap() && !MFI.hasPatchPoint() &&
         !MF.getFunction().hasGC() && !MF.exposesReturnsTwice() &&
         !MF.callsEHReturn() && !MF.callsUnwindInit() && !MF.hasEHFunclets() &&
         !MFI.hasFunctionContextIndex() &&
         !MF.getFunction().hasFnAttribute(BorrowsAttribute) &&
         !hasAny(MF.getFunction(),
                 {Attribute::SanitizeAddress, Attribute::SanitizeHWAddress,
                  Attribute::SanitizeMemory, Attribute::SanitizeThread});
}

/// Whether sp is at a fixed distance from the record. Hardening against
/// speculation keeps its state in sp, where an epilogue of ours would lose it.
static bool hasPlainStack(const MachineFunction &MF) {
  const MachineFrameInfo &MFI = MF.getFrameInfo();
  return !MFI.hasVarSizedObjects() && !MFI.hasOpaqueSPAdjustment() &&
         !MFI.hasCopyImplyingStackAdjustment() && !MF.shouldSplitStack() &&
         !MF.getSubtarget().getRegisterInfo()->hasStackRealignment(MF) &&
         !MF.getFunction().hasFnAttribute(Attribute::SpeculativeLoadHardening);
}

/// How much a callee pops is forgotten at frame layout, so the final check
/// could not follow sp past the call.
static bool hasPoppingCallee(const MachineFunction &MF) {
  if (!MF.getFrameInfo().adjustsStack())
    return false;
  unsigned EndsCall =
      MF.getSubtarget().getInstrInfo()->getCallFrameDestroyOpcode();
  return any_of(MF, [&](const MachineBasicBlock &MBB) {
    return any_of(MBB, [&](const MachineInstr &MI) {
      return MI.getOpcode() == EndsCall && MI.getOperand(1).getImm();
    });
  });
}

/// At the start of each further section of a function, LLVM describes the whole
/// frame as it laid it out, whatever has been built on the way there.
static bool mayBeSplit(const MachineFunction &MF) {
  static const cl::Option *const Splitter =
      cl::getRegisteredOptions().lookup("enable-split-machine-functions");
  const TargetMachine &TM = MF.getTarget();
  return TM.getBBSectionsType() != BasicBlockSection::None ||
         TM.Options.EnableMachineFunctionSplitter ||
         (Splitter && Splitter->getNumOccurrences());
}

static constexpr StringLiteral ChosenAttribute = "fpchain-rearranged";

bool opt::isChosen(const MachineFunction &MF) {
  return MF.getFunction().hasFnAttribute(ChosenAttribute);
}

void opt::setChosen(MachineFunction &MF, bool Chosen) {
  if (Chosen)
    MF.getFunction().addFnAttr(ChosenAttribute);
  else if (isChosen(MF))
    MF.getFunction().removeFnAttr(ChosenAttribute);
}

void opt::chooseFunction(MachineFunction &MF,
                         bool (*SuitsTarget)(const MachineFunction &)) {
  bool Chosen = isWanted(MF) && SuitsTarget(MF) && hasPlainConvention(MF) &&
                hasPrivateFrame(MF) && hasPlainStack(MF) && !mayBeSplit(MF) &&
                MF.front().pred_empty() && !hasPoppingCallee(MF) &&
                !MF.getFunction().hasFnAttribute("zero-call-used-regs");
  setChosen(MF, Chosen);
  if (Chosen)
    compat::clearShrinkWrapping(MF.getFrameInfo());
  else if (framesOf(MF.getFunction()) == Frames::All || mayBeSplit(MF))
    undoShrinkWrapping(MF);
}
