// Frees callee-saved registers on the paths that make no call.
//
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
#include "Opt/Needs.h"
#include "X86/Opt/Frame.h"

#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::x86;
using fpchain::opt::Blocks;
using fpchain::opt::Edge;
using fpchain::opt::Flow;

/// A save and a restore, on the paths that stay outside the region.
static constexpr double SavedInstructions = 2;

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
          const Machine &X86)
      : MF(MF), TII(*MF.getSubtarget().getInstrInfo()),
        TRI(*MF.getSubtarget().getRegisterInfo()), Graph(Graph), Region(Region),
        X86(X86), Reg(Reg), RegSet(X86.setOf(Reg)) {}

  /// Does nothing if the copies would cost \p Budget instructions or more.
  bool run(double Budget);

private:
  bool isPart(const MachineOperand &MO) const {
    return MO.isReg() && X86.setOf(MO.getReg()) == RegSet;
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
  const Machine &X86;
  MCRegister Reg;
  RegisterSet RegSet;
};
} // namespace

static constexpr RegisterSet EveryRegister = ~RegisterSet(0);

/// The other register, if \p MI copies at least 32 bits to or from ours.
RegisterSet Renamer::copyPartner(const MachineInstr &MI) const {
  if (!MI.isCopy() || isPart(MI.getOperand(0)) == isPart(MI.getOperand(1)) ||
      !X86.isWide(MI.getOperand(0).getReg()))
    return 0;
  return X86.setOf(MI.getOperand(isPart(MI.getOperand(0))).getReg());
}

/// The low 32 or all 64 bits, whichever covers what is live into \p MBB.
MCRegister Renamer::livePart(const MachineBasicBlock &MBB) const {
  if (!(liveInto(MBB, X86) & RegSet))
    return MCRegister();
  return MBB.isLiveIn(Reg) ? Reg : X86.lowHalfOf(Reg);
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
    if (!Region.contains(MBB) && (registersBusyIn(MBB, X86) & RegSet))
      Webs[Classes.findLeader(MBB.getNumber())].Members.push_back(&MBB);
  return SmallVector<Web>(make_second_range(Webs));
}

/// The substitutes that \p MI could not be encoded with.
RegisterSet Renamer::unfitFor(const MachineInstr &MI) const {
  if (none_of(MI.operands(), [&](auto &MO) { return isPart(MO); }))
    return 0;
  const MCInstrDesc &Desc = MI.getDesc();
  auto Overlaps = [&](MCPhysReg Fixed) { return X86.setOf(Fixed) == RegSet; };
  if (any_of(Desc.implicit_uses(), Overlaps) ||
      any_of(Desc.implicit_defs(), Overlaps))
    return EveryRegister;

  RegisterSet Unfit = 0;
  for (const MachineOperand &MO : MI.operands()) {
    if (MO.isReg() && (X86.isHighByte(MO.getReg()) || MO.isEarlyClobber()))
      return EveryRegister;
    // Any other implicit operand only tells liveness of the whole register.
    if (!isPart(MO) || MO.isImplicit())
      continue;
    if (!MO.isRenamable())
      return EveryRegister;
    if (const TargetRegisterClass *Class =
            MI.getRegClassConstraint(MO.getOperandNo(), &TII, &TRI))
      for (MCRegister Substitute : X86.Scratch)
        if (!Class->contains(translate(MO.getReg(), Substitute)))
          Unfit |= X86.setOf(Substitute);
  }
  return Unfit;
}

/// Two registers conflict where one is written while the other is live, unless
/// it is written with a copy of the other.
RegisterSet Renamer::conflictsIn(const MachineBasicBlock &MBB) const {
  RegisterSet Conflicts = 0, Live = 0;
  for (const MachineBasicBlock *To : MBB.successors())
    Live |= liveInto(*To, X86);
  for (const MachineInstr &MI : reverse(MBB)) {
    if (MI.isDebugInstr())
      continue;
    RegisterSet Written = 0, Ended = 0, Read = 0;
    for (const MachineOperand &MO : MI.operands()) {
      RegisterSet Set = MO.isReg() ? X86.setOf(MO.getReg()) : 0;
      if (Set && MO.isDef()) {
        Written |= Set;
        Ended |= X86.isWide(MO.getReg()) ? Set : 0;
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
    Conflicts |= liveInto(MBB, X86);
  return Conflicts;
}

/// Returns how many copies the best substitute would remove.
std::optional<double> Renamer::chooseSubstitute(Web &W) {
  RegisterSet Conflicts = 0;
  SmallDenseMap<unsigned, double> Copies;
  for (const MachineBasicBlock *MBB : W.Members) {
    Conflicts |= conflictsIn(*MBB);
    for (const MachineInstr &MI : *MBB)
      if (RegisterSet Partner = copyPartner(MI))
        Copies[Partner] += Graph.frequency(*MBB);
  }
  std::optional<double> Best;
  // Without a copy to remove, leave the argument registers to those with one.
  for (MCRegister Substitute : reverse(X86.Scratch)) {
    RegisterSet Set = X86.setOf(Substitute);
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
      if (!MO.isReg() || X86.setOf(MO.getReg()) != X86.setOf(Substitute))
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

RegisterSet x86::Frame::freeRegisters(Flow &Graph, Blocks &Region) {
  if (Region.empty() || Region.contains(MF.front()))
    return 0;
  double StaysOutside = 1;
  for (Edge E : Graph.boundary(Region))
    if (Region.contains(*E.second))
      StaysOutside -= Graph.frequency(E);

  RegisterSet Freed = 0;
  for (MCRegister Reg : Saved)
    if (Renamer(MF, Graph, Region, Reg, X86)
            .run(SavedInstructions * StaysOutside))
      Freed |= X86.setOf(Reg);
  return Freed;
}
