// Shapes the pushes and pops that hold the record.
//
//            apcs                      aapcs, r7
//   fp ->  +-------------+           +-------------+
//     -4   | lr          |      +4   | lr          |
//     -8   | r12         |   fp ->   | caller's fp |
//    -12   | caller's fp |           | other saves |
//          | other saves |
//
// One push stores the record, and the next instruction points fp at it. One pop
// reloads fp as it raises sp, so that a signal never finds the record below sp.
//
// LLVM gives out save slots from the top in the order of the function's list of
// callee-saved registers, and nothing but the pushes and pops refers to them.
// So that list can reserve the space, and the instructions be rewritten later.
#include "ARM/Passes.h"
#include "Compat/Compat.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::arm;

static SmallVector<MCPhysReg, 32> calleeSavedList(const Frame &F) {
  SmallVector<MCPhysReg, 32> List;
  for (const MCPhysReg *Reg = F.MF.getRegInfo().getCalleeSavedRegs(); *Reg;)
    List.push_back(*Reg++);
  return List;
}

/// The register whose slot becomes the middle word of an apcs record. It is not
/// r12 itself: frame layout would then take r12 for dead before each pop, where
/// it may hold the target of a tail call.
static MCRegister chooseFiller(const Frame &F, ArrayRef<MCPhysReg> Saveable) {
  const ISA &I = F.I;
  MachineRegisterInfo &MRI = F.MF.getRegInfo();
  const MachineFrameInfo &MFI = F.MF.getFrameInfo();
  const Function &IR = F.MF.getFunction();
  if (is_contained(Saveable, I.IP)) {
    markModified(F.MF, I.IP);
    return I.IP;
  }

  // LLVM pushes an even number of registers. It does not count a second r11,
  // which suits a bare leaf and a function that saves all nine.
  bool BareLeaf = !MFI.adjustsStack() && !MFI.hasStackObjects() &&
                  none_of(Saveable, [&](MCPhysReg Reg) {
                    return Reg != I.LR && MRI.isPhysRegModified(Reg);
                  });
  bool SavesAllOrNone = F.MF.callsUnwindInit() || I.TM.Options.EnableIPRA ||
                        IR.hasFnAttribute("interrupt");
  if (BareLeaf || SavesAllOrNone)
    return F.FP;

  // It does count an idle register. Prologues take r4 as their scratch, and a
  // reserved r6 as the base pointer.
  for (unsigned N : {10, 9, 8, 7, 5}) {
    MCRegister Idle = I.R[N];
    if (is_contained(Saveable, Idle) && !MRI.isReserved(Idle) &&
        !MRI.isPhysRegUsed(Idle)) {
      markModified(F.MF, Idle);
      MRI.reserveReg(Idle, &F.TRI);
      return Idle;
    }
  }
  return F.FP;
}

/// A Thumb-1 prologue moves high registers and large constants through the low
/// registers that it has saved, and spares r7 only if that points at a record.
static bool prologueMayUseR7(const Frame &F) {
  constexpr uint64_t SmallFrameBytes = 384;
  const MachineRegisterInfo &MRI = F.MF.getRegInfo();
  return F.isThumb1() && F.FP == F.I.R[7] &&
         (F.MF.getFrameInfo().estimateStackSize(F.MF) > SmallFrameBytes ||
          F.MF.callsUnwindInit() ||
          any_of(ArrayRef(F.I.R).slice(8, 4),
                 [&](MCRegister Reg) { return MRI.isPhysRegModified(Reg); }));
}

void arm::planRecord(const Frame &F) {
  MachineFunction &MF = F.MF;
  const TargetFrameLowering &TFL = *MF.getSubtarget().getFrameLowering();
  if (!TFL.hasFP(MF) && prologueMayUseR7(F))
    strengthen(MF.getFunction(), Frames::All,
               "its Thumb-1 prologue would otherwise use r7 as a scratch");
  if (framesOf(MF.getFunction()) == Frames::All)
    undoShrinkWrapping(MF);
  if (!TFL.hasFP(MF))
    return;

  markModified(F.MF, F.I.LR);
  SmallVector<MCPhysReg, 32> List = calleeSavedList(F);
  SmallVector<MCPhysReg, 2> BelowLR;
  if (F.Layout == FPCHAIN_LAYOUT_ARM_APCS)
    BelowLR.push_back(chooseFiller(F, List));
  BelowLR.push_back(F.StockFP);
  erase_if(List, [&](MCPhysReg Reg) { return is_contained(BelowLR, Reg); });
  auto *LR = find(List, F.I.LR);
  if (LR == List.end())
    return;
  List.insert(std::next(LR), BelowLR.begin(), BelowLR.end());
  // LLVM's list is left free to change, as it does once lr is to be signed.
  if (List != calleeSavedList(F))
    MF.getRegInfo().setCalleeSavedRegs(List);
}

static bool lists(const Frame &F, MachineInstr &MI, MCRegister Reg) {
  return any_of(F.I.listOf(MI),
                [&](const MachineOperand &MO) { return MO.getReg() == Reg; });
}

static bool isLink(const Frame &F, const MachineInstr &MI) {
  return MI.getFlag(MachineInstr::FrameSetup) && !MI.isMetaInstruction() &&
         MI.getOperand(0).isReg() && MI.getOperand(0).getReg() == F.FP &&
         MI.getOperand(0).isDef();
}

namespace {
/// The pushes, links and pops of core registers that frame layout inserted.
struct FrameCode {
  explicit FrameCode(const Frame &F) {
    for (MachineBasicBlock &MBB : F.MF)
      for (MachineInstr &MI : MBB) {
        if (isLink(F, MI))
          Links.push_back(&MI);
        else if (MI.getFlag(MachineInstr::FrameSetup) && F.I.firstListed(MI))
          Pushes.push_back(&MI);
        else if (MI.getFlag(MachineInstr::FrameDestroy) && F.I.firstListed(MI))
          Pops.push_back(&MI);
      }
  }
  SmallVector<MachineInstr *, 2> Pushes, Links, Pops;
};
} // namespace

/// Points the frame register anew, just after the push that holds the record.
static void relink(const Frame &F, MachineInstr &Link) {
  MachineInstr *Push = &Link;
  while (Push && !lists(F, *Push, F.FP))
    Push = Push->getPrevNode();
  if (!Push)
    return;
  int Below = count_if(F.I.listOf(*Push), [&](const MachineOperand &MO) {
    return F.I.numberOf(MO.getReg()) < F.I.numberOf(F.FP);
  });
  Emitter Out = Emitter::after(F, *Push);
  Out.flagged(MachineInstr::FrameSetup).add(F.FP, F.I.SP, 4 * Below + F.bias());
  Out.barrier();
  Link.eraseFromParent();
}

/// Takes the filler off the function's lists, and returns it.
static MCRegister retireFiller(const Frame &F) {
  std::vector<CalleeSavedInfo> &Saved =
      F.MF.getFrameInfo().getCalleeSavedInfo();
  auto LR = find_if(Saved, [&](const CalleeSavedInfo &Info) {
    return Info.getReg() == F.I.LR;
  });
  if (Saved.end() - LR < 3 || LR[2].getReg() != F.FP)
    return {};
  MCRegister Filler = LR[1].getReg();
  if (Filler == F.I.IP)
    return {};
  Saved.erase(LR + 1);
  return Filler;
}

/// In a list that ends {..., filler, r11, lr}, puts r12 between r11 and lr.
static void replaceFiller(const Frame &F, MachineInstr &MI, MCRegister Filler) {
  auto List = F.I.listOf(MI);
  auto *From = find_if(
      List, [&](const MachineOperand &MO) { return MO.getReg() == Filler; });
  auto *Middle = List.end() - 2;
  for (; From != Middle; ++From)
    From->setReg(From[1].getReg());
  Middle->setReg(F.I.IP);
  for (MachineOperand &MO : List)
    if (MO.isUse())
      MO.setIsKill(false);
}

/// The push may not call r12 undefined: EHABI would describe it as padding.
static void defineIP(const Frame &F, MachineInstr &Push) {
  MachineBasicBlock &MBB = *Push.getParent();
  if (MBB.isLiveIn(F.I.IP))
    return;
  if (MBB.isEntryBlock())
    MBB.addLiveIn(F.I.IP);
  else
    BuildMI(MBB, Push, DebugLoc(), F.TII.get(TargetOpcode::IMPLICIT_DEF),
            F.I.IP);
}

static void buildAPCSRecord(const Frame &F, const FrameCode &Code) {
  const ISA &I = F.I;
  if (MCRegister Filler = retireFiller(F)) {
    for (MachineInstr *Push : Code.Pushes)
      if (lists(F, *Push, F.FP)) {
        defineIP(F, *Push);
        replaceFiller(F, *Push, Filler);
      }
    for (MachineInstr *Pop : Code.Pops)
      if (lists(F, *Pop, F.FP)) {
        // Where r12 is needed afterwards, the pop reloads its present value.
        if (!F.liveAfter(*Pop).available(I.IP))
          Emitter::before(F, *Pop)
              .flagged(MachineInstr::FrameDestroy)
              .store(I.IP, F.FP, -8);
        replaceFiller(F, *Pop, Filler);
      }
  }
  for (MachineInstr *Link : Code.Links)
    relink(F, *Link);
}

namespace {
/// A push or pop taken apart, from the highest address to the lowest.
struct Regrouped {
  Regrouped(const Frame &F, MachineInstr &MI, bool HasRecord) {
    const ISA &I = F.I;
    for (const MachineOperand &MO : F.I.listOf(MI)) {
      Register Reg = MO.getReg();
      int N = I.numberOf(Reg);
      if (MO.isDef() ? !isSaved(F, Reg == I.PC ? I.LR : Reg.asMCReg())
                     : MO.isUndef())
        LocalBytes += 4;
      else if (HasRecord && N > I.numberOf(F.FP) && N < I.numberOf(I.SP))
        Rest.push_back(Reg);
      else
        Top.push_back(Reg);
    }
    for (SmallVectorImpl<Register> *Group : {&Top, &Rest})
      sort(*Group, [&](Register A, Register B) {
        return I.numberOf(A) < I.numberOf(B);
      });
  }

  static bool isSaved(const Frame &F, MCRegister Reg) {
    return any_of(
        F.MF.getFrameInfo().getCalleeSavedInfo(),
        [&](const CalleeSavedInfo &Info) { return Info.getReg() == Reg; });
  }

  SmallVector<Register, 12> Top, Rest;
  int LocalBytes = 0; ///< -Oz allocates small frames with spare registers
};
} // namespace

/// Moves the registers that a push would store between fp and lr to another.
static void regroup(const Frame &F, const FrameCode &Code) {
  const ISA &I = F.I;
  auto NeedsIt = [&](MachineInstr &MI) {
    return F.isSwapped() ||
           (!Code.Links.empty() && lists(F, MI, F.FP) && lists(F, MI, I.IP));
  };
  bool Moved = false;
  for (MachineInstr *Push : Code.Pushes) {
    if (!NeedsIt(*Push))
      continue;
    Regrouped Parts(F, *Push, !Code.Links.empty());
    Emitter Out = Emitter::before(F, *Push);
    Out.flagged(MachineInstr::FrameSetup).push(Parts.Top);
    Out.push(Parts.Rest);
    Out.add(I.SP, I.SP, -Parts.LocalBytes);
    Push->eraseFromParent();
    Moved = true;
  }
  for (MachineInstr *Pop : Code.Pops) {
    if (!NeedsIt(*Pop))
      continue;
    Regrouped Parts(F, *Pop, !Code.Links.empty());
    Emitter Out = Emitter::before(F, *Pop);
    Out.flagged(MachineInstr::FrameDestroy).add(I.SP, I.SP, Parts.LocalBytes);
    if (!Parts.Rest.empty())
      Out.pop(Parts.Rest);
    Out.pop(Parts.Top).copyImplicitOps(F.MF, *Pop);
    Pop->eraseFromParent();
  }
  if (Moved)
    for (MachineInstr *Link : Code.Links)
      relink(F, *Link);
}

void arm::buildRecord(const Frame &F) {
  FrameCode Code(F);
  if (F.isThumb1()) {
    for (MachineInstr *Pop : Code.Pops)
      compat::unlinkBeforePop(F, *Pop);
  } else if (F.Layout != FPCHAIN_LAYOUT_ARM_APCS) {
    regroup(F, Code);
  } else if (!Code.Links.empty()) {
    buildAPCSRecord(F, Code);
  }
  if (!Code.Links.empty() && (F.bias() || F.isSwapped()))
    remark(F.MF.getFunction(), "Record",
           "rebuilt its frame record in the " + Twine(F.Record.name) +
               " layout");
}

/// No table can depend on the flags, so the if-converter may not predicate what
/// changes the way to unwind. A conditional `pop {..., pc}` is unaffected.
void arm::keepFramesUnconditional(const Frame &F) {
  bool FindsFrameFromSP = !F.MF.getSubtarget().getFrameLowering()->hasFP(F.MF);
  for (MachineBasicBlock &MBB : F.MF)
    for (MachineInstr &MI : MBB) {
      if (MI.isReturn() || MI.isCall() || !MI.definesRegister(F.I.SP, nullptr))
        continue;
      if (FindsFrameFromSP || MI.mayLoad() ||
          MI.getFlag(MachineInstr::FrameSetup))
        Emitter::after(F, MI).barrier();
    }
}
