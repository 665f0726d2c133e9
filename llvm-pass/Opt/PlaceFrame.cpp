#include "Opt/PlaceFrame.h"
#include "Diagnostics.h"
#include "Opt/Needs.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/Support/Debug.h"

#define DEBUG_TYPE "fpchain-place-frame"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::opt;

namespace {
class Placer {
public:
  Placer(MachineFunction &MF, Frame &F, bool AlwaysLinked,
         const Registers &Regs)
      : MF(MF), TII(*MF.getSubtarget().getInstrInfo()), F(F),
        AlwaysLinked(AlwaysLinked), Regs(Regs), Graph(MF) {}

  void run();

private:
  void chooseRegions();
  Pieces stateOf(const MachineBasicBlock &MBB) const;
  void changeOn(Edge E, Pieces From, Pieces To);
  void finish(MachineBasicBlock &MBB, bool IsUniform);
  void remarkOn(RegisterSet Which, StringRef Name, StringRef What) const;

  MachineFunction &MF;
  const TargetInstrInfo &TII;
  Frame &F;
  bool AlwaysLinked;
  const Registers &Regs;
  Flow Graph;
  Blocks Allocated;
  SmallDenseMap<MCRegister, Blocks, 8> SavedIn;
  /// For the blocks that change state, the one that they are entered in and
  /// the one that they end in.
  SmallDenseMap<MachineBasicBlock *, Pieces, 8> EnteredIn, EndsIn;
};
} // namespace

void Placer::remarkOn(RegisterSet Which, StringRef Name, StringRef What) const {
  if (!Which)
    return;
  SmallVector<std::string, 5> Names;
  for (MCRegister Reg : Regs.CalleeSaved)
    if (Which & Regs.setOf(Reg))
      Names.push_back(
          StringRef(MF.getSubtarget().getRegisterInfo()->getName(Reg)).lower());
  remark(MF.getFunction(), Name, What + ": " + join(Names, ", "));
}

void Placer::chooseRegions() {
  Allocated = Graph.cheapestRegion(needAllocation(MF, Graph, Regs));
  remarkOn(F.freeRegisters(Graph, Allocated), "FreeRegisters",
           "paths that make no call use scratch registers in place of");

  for (const MachineBasicBlock &MBB : MF) {
    RegisterSet Busy = registersBusyIn(MBB, Regs);
    for (MCRegister Reg : F.Saved)
      if (Busy & Regs.setOf(Reg))
        SavedIn[Reg].insert(MBB);
  }
  RegisterSet Sunk = 0;
  Blocks AllSaved = Graph.everything();
  for (MCRegister Reg : F.Saved) {
    Blocks &Region = SavedIn[Reg];
    Region = Graph.cheapestRegion(Region);
    AllSaved.intersect(Region);
    Sunk |= Region.contains(MF.front()) ? 0 : Regs.setOf(Reg);
  }
  remarkOn(Sunk, "SinkSaves", "saved only on the paths that use them");
  // Later passes take a register on this list for theirs wherever no path to a
  // return needs it, as before a throw. Off the list it is live everywhere.
  erase_if(MF.getFrameInfo().getCalleeSavedInfo(),
           [&](const CalleeSavedInfo &Info) {
             return Sunk & Regs.setOf(Info.getReg());
           });

  // Pushes allocate such a frame for nothing, and are shorter than stores.
  if (AlwaysLinked && F.isAllocatedBySaves() &&
      (Allocated.empty() || AllSaved.contains(MF.front())) &&
      all_of(F.Saved,
             [&](MCRegister Reg) { return !SavedIn[Reg].distance(AllSaved); }))
    Allocated = AllSaved;
  if (!Allocated.contains(MF.front()) && !AlwaysLinked)
    remark(MF.getFunction(), "SinkRecord",
           "the record is linked only on the paths that call or use the stack");
}

Pieces Placer::stateOf(const MachineBasicBlock &MBB) const {
  Pieces State;
  State.Allocated = Allocated.contains(MBB);
  State.Linked = State.Allocated || AlwaysLinked;
  for (const auto &[Reg, Region] : SavedIn)
    State.Saved |= Region.contains(MBB) ? Regs.setOf(Reg) : 0;
  return State;
}

void Placer::changeOn(Edge E, Pieces From, Pieces To) {
  LLVM_DEBUG(dbgs() << MF.getName() << ": the frame changes from "
                    << printMBBReference(*E.first) << " to "
                    << printMBBReference(*E.second) << '\n');
  assert((!AlwaysLinked || (From.Linked && To.Linked)) && "the record moved");
  MachineBasicBlock &MBB = Graph.blockOn(E);
  if (&MBB != E.first)
    EnteredIn[&MBB] = From;
  if (&MBB == E.second) {
    F.change(MBB, MBB.begin(), From, To);
    return;
  }
  if (!From.includes(To) || !Flow::isShortReturn(*E.second)) {
    F.change(MBB, MBB.getFirstTerminator(), From, To);
    return;
  }
  // Return from here, with one epilogue instead of two halves and a jump.
  TII.removeBranch(MBB);
  MBB.removeSuccessor(E.second);
  for (const MachineInstr &MI : *E.second)
    TII.duplicate(MBB, MBB.end(), MI);
  EndsIn[&MBB] = From;
}

void Placer::finish(MachineBasicBlock &MBB, bool IsUniform) {
  auto Lookup = [&](const auto &Map) {
    return Map.contains(&MBB) ? Map.lookup(&MBB) : stateOf(MBB);
  };
  // Until it is saved, a register holds a value that the caller wants back.
  RegisterSet Saved = Lookup(EnteredIn).Saved;
  for (MCRegister Reg : F.Saved)
    if (!(Saved & Regs.setOf(Reg)))
      MBB.addLiveIn(Reg);
  MBB.sortUniqueLiveIns();

  if (MBB.isReturnBlock()) {
    F.change(MBB, MBB.getFirstTerminator(), Lookup(EndsIn), Pieces());
  } else if (MBB.succ_empty() && !IsUniform) {
    // Two calls of `throw` look alike to tail merging even where their frames
    // differ, and one unwind table cannot describe both. Labels never do.
    BuildMI(MBB, MBB.getFirstTerminator(), DebugLoc(),
            TII.get(TargetOpcode::ANNOTATION_LABEL))
        .addSym(MF.getContext().createTempSymbol());
  }
}

void Placer::run() {
  chooseRegions();
  F.layOut([&](MCRegister Reg) { return SavedIn[Reg].distance(Allocated); });

  SmallVector<std::tuple<Edge, Pieces, Pieces>> Changes;
  for (MachineBasicBlock &MBB : MF) {
    Pieces From = stateOf(MBB);
    for (MachineBasicBlock *Next : MBB.successors())
      if (Pieces To = stateOf(*Next); From != To)
        Changes.emplace_back(Edge(&MBB, Next), From, To);
  }
  for (auto [E, From, To] : Changes)
    changeOn(E, From, To);

  MachineBasicBlock &Entry = MF.front();
  assert(Entry.pred_empty() && "a loop would run the prologue again");
  EnteredIn[&Entry] = Pieces();
  F.change(Entry, Entry.begin(), Pieces(), stateOf(Entry));
  for (MachineBasicBlock &MBB : MF)
    finish(MBB, Changes.empty());
}

void opt::placeFrame(MachineFunction &MF, Frame &F, bool AlwaysLinked,
                     const Registers &Regs) {
  Placer(MF, F, AlwaysLinked, Regs).run();
}
