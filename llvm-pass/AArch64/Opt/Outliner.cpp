#include "AArch64/Opt/Outliner.h"
#include "AArch64/Opt/Frame.h"
#include "Diagnostics.h"
#include "Frame/Analysis.h"
#include "Opt/Choose.h"
#include "Policy.h"

#include "llvm/CodeGen/MachineInstrBundle.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCContext.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Target/TargetMachine.h"
#include <mutex>

using namespace llvm;
using namespace fpchain;
using namespace fpchain::aarch64;

static bool isGiven(StringRef Name) {
  const cl::Option *Option = cl::getRegisteredOptions().lookup(Name);
  return Option && Option->getNumOccurrences();
}

bool aarch64::signsLeaves(const Function &F) {
  return F.getFnAttribute("sign-return-address").getValueAsString() == "all";
}

bool aarch64::admitToOutliner(MachineFunction &MF) {
  Function &F = MF.getFunction();
  if (F.hasFnAttribute("nooutline"))
    return false;
  // A fragment's record would hold a return address that nothing guards.
  bool IsGuarded = F.hasFnAttribute("sign-return-address") ||
                   F.hasFnAttribute("ptrauth-returns") ||
                   F.hasFnAttribute(Attribute::ShadowCallStack);
  // A second round would outline from fragments, which have no fences.
  if ((F.hasMinSize() || isGiven("enable-machine-outliner")) &&
      !isGiven("machine-outliner-reruns") && optimizesFrames(F) &&
      MF.getTarget().getTargetTriple().isOSBinFormatELF() &&
      !(IsGuarded && framesOf(F) == Frames::All) &&
      // The table of a fragment that signs is wrong at its return.
      !signsLeaves(F))
    return true;
  F.addFnAttr("nooutline");
  return false;
}

/// Whether the outliner can end a fragment with a jump in place of \p Call.
static bool canBecomeJump(const MachineInstr &Call, const Machine &A64) {
  return A64.nameOf(Call) == "BL" ||
         (A64.nameOf(Call) == "BLR" &&
          !Call.getMF()->getFunction().hasFnAttribute(
              "branch-target-enforcement"));
}

static bool mustStay(const MachineInstr &MI, const Machine &A64) {
  if (MI.isCall() && !canBecomeJump(MI, A64))
    return true;
  opt::RegisterSet Kept =
      A64.StackPointer | A64.FramePointer | A64.LinkRegister;
  return any_of(MI.isCall() ? MI.explicit_operands() : MI.operands(),
                [&](const MachineOperand &MO) {
                  return MO.isReg() && (A64.setOf(MO.getReg()) & Kept);
                });
}

static MCSymbol *fenceIn(const MachineFunction &MF) {
  return MF.getContext().getOrCreateSymbol(".Lfpchain.fence");
}

static bool freesStack(const MachineInstr &MI, const Machine &A64) {
  return MI.getFlag(MachineInstr::FrameDestroy) &&
         MI.definesRegister(A64.SP, /*TRI=*/nullptr);
}

/// The blocks that a rearranged function may enter after it has freed its
/// locals. The final check cannot tell that a fragment called from there does
/// not read them.
static opt::Blocks afterFreeing(MachineFunction &MF, const Machine &A64) {
  opt::Blocks Next;
  if (!opt::isChosen(MF))
    return Next;
  for (const MachineBasicBlock &MBB : MF)
    if (any_of(MBB, [&](auto &MI) { return freesStack(MI, A64); }))
      for (const MachineBasicBlock *To : MBB.successors())
        Next.insert(*To);
  return opt::Flow(MF).reachableFrom(Next);
}

void aarch64::fenceOutliner(MachineFunction &MF, const Decoder &D,
                            const Machine &A64) {
  FrameAnalysis Frame(MF, D, FPCHAIN_LAYOUT_AARCH64);
  MCSymbol *Fence = fenceIn(MF);
  opt::Blocks AfterFreeing = afterFreeing(MF, A64);
  for (MachineBasicBlock &MBB : MF) {
    SmallVector<MachineInstr *> Starts;
    bool Ends = false, Freed = AfterFreeing.contains(MBB);
    Frame.visit(MBB, [&](const FrameAnalysis::Transition &T) {
      if (!T.MI)
        return;
      Freed |= freesStack(*T.MI, A64);
      bool Stays = Freed || T.Before.Link != Chain::Own || T.MI->isBundled() ||
                   T.MI->isTerminator() || mustStay(*T.MI, A64);
      // The outliner itself leaves a branch to another block alone.
      if ((Stays || Ends) && (!T.MI->isTerminator() || MBB.succ_empty()))
        Starts.push_back(&*getBundleStart(T.MI->getIterator()));
      Ends = Stays || T.MI->isCall();
    });
    for (MachineInstr *MI : Starts)
      A64.build(MBB, MI, TargetOpcode::ANNOTATION_LABEL).addSym(Fence);
  }
}

static void removeFences(MachineFunction &MF) {
  const MCSymbol *Fence = fenceIn(MF);
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : make_early_inc_range(MBB))
      if (MI.isAnnotationLabel() && MI.getOperand(0).getMCSymbol() == Fence)
        MI.eraseFromParent();
}

static void linkFragment(MachineFunction &MF, const Machine &A64) {
  MachineBasicBlock &MBB = MF.front();
  for (MachineInstr &MI : make_range(MBB.begin(), MBB.getFirstTerminator()))
    if (MI.isCall() || mustStay(MI, A64))
      return refuse(MI, "is outlined from code that needs its caller's frame; "
                        "this is a bug in fpchain, and -mno-outline avoids it");
  Frame Record(MF, A64);
  opt::Pieces Linked;
  Linked.Linked = true;
  Record.change(MBB, MBB.begin(), {}, Linked);
  Record.change(MBB, MBB.getFirstTerminator(), Linked, {});
  MBB.addLiveIn(A64.LR);
  MBB.sortUniqueLiveIns();
  // A fragment changes its caller's registers, so its own record is all that
  // there is to restore.
  MF.getRegInfo().setCalleeSavedRegs({MCPhysReg(A64.LR), MCPhysReg(A64.FP)});
  opt::setChosen(MF, true);
}

/// The program's own functions are stamped, whatever their names.
static Function *fragmentCalledBy(const MachineInstr &MI, Module &M) {
  if (!MI.isCall() || !MI.getNumOperands() || !MI.getOperand(0).isGlobal())
    return nullptr;
  StringRef Name = MI.getOperand(0).getGlobal()->getName();
  Function *Callee =
      Name.starts_with("OUTLINED_FUNCTION_") ? M.getFunction(Name) : nullptr;
  return Callee && Callee->hasLocalLinkage() && !isStamped(*Callee) ? Callee
                                                                    : nullptr;
}

void aarch64::adoptFragments(MachineFunction &MF, const Machine &A64) {
  Frames Mode = framesOf(MF.getFunction());
  if (MF.isOutlined()) {
    if (Mode == Frames::All)
      linkFragment(MF, A64);
    return;
  }
  removeFences(MF);
  for (const MachineBasicBlock &MBB : MF)
    for (const MachineInstr &MI : MBB)
      if (Function *Fragment =
              fragmentCalledBy(MI, *MF.getFunction().getParent()))
        strengthen(*Fragment, Mode, "it is outlined from such a function");
}

void aarch64::priceFragments() {
  static std::once_flag Once;
  std::call_once(Once, [] {
    // In bytes: more than the record's three instructions.
    cl::Option *Threshold =
        cl::getRegisteredOptions().lookup("outliner-benefit-threshold");
    if (Threshold && !Threshold->getNumOccurrences() &&
        defaultFrames() == Frames::All)
      static_cast<cl::opt<unsigned> *>(Threshold)->setValue(13U);
  });
}
