// A value that lives across one call, however cold, gets a callee-saved
// register for its whole life, most often from the first instruction on:
//
//   mov rbx, rdi                      test rdi, rdi
//   test rbx, rbx                     jz   done
//   jz   done               =>        mov  rbx, rdi
//   call f                            call f
//
// On the left rbx must be saved on every path. Outside the region that calls, a
// scratch register does as well, with a copy on the edges of that region.
#include "Opt/FreeRegisters.h"
#include "Opt/Needs.h"

#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

using namespace llvm;
using namespace fpchain::opt;

namespace {
/// Blocks outside the region, joined by the edges on which the register is
/// live. They all take the same substitute.
struct Web {
  SmallVector<MachineBasicBlock *, 4> Members;
  MCRegister Substitute;
};

/// Frees one register.
class Renamer {
public:
  Renamer(MachineFunction &MF, Flow &Graph, Blocks &Region, MCRegister Reg,
          const Registers &Regs)
      : MF(MF), TII(*MF.getSubtarget().getInstrInfo()),
        TRI(*MF.getSubtarget().getRegisterInfo()), Graph(Graph), Region(Region),
        Regs(Regs), Reg(Reg), RegSet(Regs.setOf(Reg)) {}

  /// Does nothing if the copies would cost \p Budget instructions or more.
  bool run(double Budget);

private:
  bool isPart(const MachineOperand &MO) const {
    return MO.isReg() && Regs.setOf(MO.getReg()) == RegSet;
  }
  /// The same part of \p Substitute that \p Part is of the register.
  MCRegister translate(MCRegister Part, MCRegister Substitute) const {
    return Part == Reg
               ? Substitute
               : TRI.getSubReg(Substitute, TRI.getSubRegIndex(Reg, Part));
  }
  RegisterSet copyPartner(const MachineInstr &MI) const;
  MCRegister livePart(const MachineBasicBlock &MBB) const;

  SmallVector<Web> findWebs() const;
  RegisterSet unfitFor(const MachineInstr &MI) const;
  RegisterSet conflictsIn(const MachineBasicBlock &MBB) const;
  std::optional<double> chooseSubstitute(Web &W);
  void renameLiveIns(MachineBasicBlock &MBB, MCRegister Substitute) const;
  void rename(MachineBasicBlock &MBB, MCRegister Substitute) const;
  void copyOn(Edge E, MCRegister Substitute);

  MachineFunction &MF;
  const TargetInstrInfo &TII;
  const TargetRegisterInfo &TRI;
  Flow &Graph;
  Blocks &Region;
  const Registers &Regs;
  MCRegister Reg;
  RegisterSet RegSet;
};
} // namespace

static constexpr RegisterSet EveryRegister = ~RegisterSet(0);

/// The other register, if \p MI copies at least 32 bits to or from ours.
RegisterSet Renamer::copyPartner(const MachineInstr &MI) const {
  if (!MI.isCopy() || isPart(MI.getOperand(0)) == isPart(MI.getOperand(1)) ||
      !Regs.isWide(MI.getOperand(0).getReg()))
    return 0;
  return Regs.setOf(MI.getOperand(isPart(MI.getOperand(0))).getReg());
}

/// The low 32 or all 64 bits, whichever covers what is live into \p MBB.
MCRegister Renamer::livePart(const MachineBasicBlock &MBB) const {
  if (!(liveInto(MBB, Regs) & RegSet))
    return MCRegister();
  return MBB.isLiveIn(Reg) ? Reg : Regs.lowHalfOf(Reg);
}

SmallVector<Web> Renamer::findWebs() const {
  IntEqClasses Classes(MF.getNumBlockIDs());
  for (const MachineBasicBlock &MBB : MF)
    if (!Region.contains(MBB) && livePart(MBB))
      for (const MachineBasicBlock *From : MBB.predecessors())
        if (!Region.contains(*From))
          Classes.join(From->getNumber(), MBB.getNumber());
  MapVector<unsigned, Web> Webs;
  for (MachineBasicBlock &MBB : MF)
    if (!Region.contains(MBB) && (registersBusyIn(MBB, Regs) & RegSet))
      Webs[Classes.findLeader(MBB.getNumber())].Members.push_back(&MBB);
  return SmallVector<Web>(make_second_range(Webs));
}

/// The substitutes that \p MI could not be encoded with.
RegisterSet Renamer::unfitFor(const MachineInstr &MI) const {
  if (none_of(MI.operands(), [&](auto &MO) { return isPart(MO); }))
    return 0;
  const MCInstrDesc &Desc = MI.getDesc();
  auto Overlaps = [&](MCPhysReg Fixed) { return Regs.setOf(Fixed) == RegSet; };
  if (any_of(Desc.implicit_uses(), Overlaps) ||
      any_of(Desc.implicit_defs(), Overlaps))
    return EveryRegister;

  RegisterSet Unfit = 0;
  for (const MachineOperand &MO : MI.operands()) {
    if (MO.isReg() && is_contained(Regs.Awkward, MO.getReg().asMCReg()))
      return EveryRegister;
    if (MO.isReg() && MO.isEarlyClobber())
      for (const MachineOperand &Other : MI.operands())
        Unfit |= Other.isReg() ? Regs.setOf(Other.getReg()) : 0;
    // Any other implicit operand only tells liveness of the whole register.
    if (!isPart(MO) || MO.isImplicit())
      continue;
    if (!MO.isRenamable())
      return EveryRegister;
    if (const TargetRegisterClass *Class =
            MI.getRegClassConstraint(MO.getOperandNo(), &TII, &TRI))
      for (MCRegister Substitute : Regs.Scratch)
        if (!Class->contains(translate(MO.getReg(), Substitute)))
          Unfit |= Regs.setOf(Substitute);
  }
  return Unfit;
}

/// Two registers conflict where one is written while the other is live, unless
/// it is written with a copy of the other.
RegisterSet Renamer::conflictsIn(const MachineBasicBlock &MBB) const {
  RegisterSet Conflicts = 0, Live = 0;
  for (const MachineBasicBlock *To : MBB.successors())
    Live |= liveInto(*To, Regs);
  for (const MachineInstr &MI : reverse(MBB)) {
    if (MI.isDebugInstr())
      continue;
    RegisterSet Written = 0, Ended = 0, Read = 0;
    for (const MachineOperand &MO : MI.operands()) {
      if (MO.isRegMask() && !MI.isReturn())
        Written |= Regs.clobberedBy(MO);
      RegisterSet Set = MO.isReg() ? Regs.setOf(MO.getReg()) : 0;
      if (Set && MO.isDef()) {
        Written |= Set;
        Ended |= Regs.isWide(MO.getReg()) ? Set : 0;
      } else if (Set && !MO.isUndef()) {
        Read |= Set;
      }
    }
    if (Written & RegSet)
      Conflicts |= (Live | Written) & ~copyPartner(MI);
    else if (Live & RegSet)
      Conflicts |= Written & ~copyPartner(MI);
    Conflicts |= unfitFor(MI);
    Live = (Live & ~Ended) | Read;
  }
  // The copy on an edge from the region writes the substitute.
  if (livePart(MBB) && any_of(MBB.predecessors(), [&](MachineBasicBlock *From) {
        return Region.contains(*From);
      }))
    Conflicts |= liveInto(MBB, Regs);
  return Conflicts;
}

/// Returns how many copies the best substitute would remove.
std::optional<double> Renamer::chooseSubstitute(Web &W) {
  RegisterSet Conflicts = 0;
  // A flag such as -fcall-saved-x9 can take a register from the scratch ones.
  for (const MCPhysReg *Kept = MF.getRegInfo().getCalleeSavedRegs(); *Kept;
       ++Kept)
    Conflicts |= Regs.setOf(*Kept);
  SmallDenseMap<unsigned, double> Copies;
  for (const MachineBasicBlock *MBB : W.Members) {
    Conflicts |= conflictsIn(*MBB);
    for (const MachineInstr &MI : *MBB)
      if (RegisterSet Partner = copyPartner(MI))
        Copies[Partner] += Graph.frequency(*MBB);
  }
  std::optional<double> Best;
  // Without a copy to remove, leave the argument registers to those with one.
  for (MCRegister Substitute : reverse(Regs.Scratch)) {
    RegisterSet Set = Regs.setOf(Substitute);
    if ((Conflicts & Set) || MF.getRegInfo().isReserved(Substitute) ||
        (Best && Copies.lookup(Set) <= *Best))
      continue;
    Best = Copies.lookup(Set);
    W.Substitute = Substitute;
  }
  return Best;
}

void Renamer::renameLiveIns(MachineBasicBlock &MBB,
                            MCRegister Substitute) const {
  MCRegister Part = livePart(MBB);
  if (!Part)
    return;
  for (MCPhysReg Each : TRI.subregs_inclusive(Reg))
    while (MBB.isLiveIn(Each))
      MBB.removeLiveIn(Each);
  MBB.addLiveIn(translate(Part, Substitute));
  MBB.sortUniqueLiveIns();
}

void Renamer::rename(MachineBasicBlock &MBB, MCRegister Substitute) const {
  renameLiveIns(MBB, Substitute);
  for (MachineInstr &MI : make_early_inc_range(MBB)) {
    for (MachineOperand &MO : MI.operands()) {
      if (isPart(MO)) {
        bool Renamable = MO.isRenamable();
        MO.setReg(translate(MO.getReg(), Substitute));
        if (Renamable)
          MO.setIsRenamable();
      }
      // The substitute may now live on where it used to die.
      if (!MO.isReg() || Regs.setOf(MO.getReg()) != Regs.setOf(Substitute))
        continue;
      if (MO.isDef())
        MO.setIsDead(false);
      else
        MO.setIsKill(false);
    }
    if (MI.isIdentityCopy() && MI.getNumOperands() == 2)
      MI.eraseFromParent();
  }
}

/// Runs before the blocks outside the region are renamed.
void Renamer::copyOn(Edge E, MCRegister Substitute) {
  bool Enters = Region.contains(*E.second);
  MCRegister From = livePart(*E.second), To = translate(From, Substitute);
  MachineBasicBlock &MBB = Graph.blockOn(E);
  Region.insert(MBB);
  if (Enters) {
    std::swap(From, To);
    renameLiveIns(MBB, Substitute);
  }
  BuildMI(MBB, MBB.getFirstTerminator(), DebugLoc(),
          TII.get(TargetOpcode::COPY))
      .addReg(To, RegState::Define | RegState::Renamable)
      .addReg(From, RegState::Renamable);
}

bool Renamer::run(double Budget) {
  SmallVector<Web> Webs = findWebs();
  SmallDenseMap<const MachineBasicBlock *, MCRegister, 16> Substitutes;
  for (Web &W : Webs) {
    std::optional<double> Removed = chooseSubstitute(W);
    if (!Removed)
      return false;
    Budget += *Removed;
    for (const MachineBasicBlock *MBB : W.Members)
      Substitutes[MBB] = W.Substitute;
  }

  SmallVector<std::pair<Edge, MCRegister>> Copies;
  for (Edge E : Graph.boundary(Region)) {
    if (!livePart(*E.second))
      continue;
    MCRegister Substitute =
        Substitutes.lookup(Region.contains(*E.first) ? E.second : E.first);
    if (!Substitute)
      return false;
    Copies.emplace_back(E, Substitute);
    Budget -= Graph.frequency(E);
  }
  if (Webs.empty() || Budget <= 0)
    return false;

  for (auto [E, Substitute] : Copies)
    copyOn(E, Substitute);
  for (const Web &W : Webs)
    for (MachineBasicBlock *MBB : W.Members)
      rename(*MBB, W.Substitute);
  return true;
}

bool fpchain::opt::freeRegister(MachineFunction &MF, Flow &Graph,
                                Blocks &Region, MCRegister Reg, double SaveCost,
                                const Registers &Regs) {
  return !Region.empty() && !Region.contains(MF.front()) &&
         Renamer(MF, Graph, Region, Reg, Regs)
             .run(SaveCost * (1 - Graph.entries(Region)));
}
