#include "Opt/PlaceFrame.h"
#include "Diagnostics.h"
#include "Opt/Choose.h"
#include "Opt/FreeRegisters.h"
#include "Opt/Needs.h"
#include "Policy.h"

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
  void freeRegisters();
  void placeSaves();
  void groupSaves();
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

void Placer::freeRegisters() {
  // A save and a restore.
  double SaveCost = 2.0 / F.RegistersPerSave;
  RegisterSet Freed = 0;
  for (MCRegister Reg : F.Saved)
    if (freeRegister(MF, Graph, Allocated, Reg, SaveCost, Regs))
      Freed |= Regs.setOf(Reg);
  remarkOn(Freed, "FreeRegisters",
           "paths that make no call use scratch registers in place of");
}

/// Registers that are saved about as often share an instruction, and a region.
void Placer::groupSaves() {
  SmallDenseMap<MCRegister, double, 16> Entries;
  for (MCRegister Reg : F.Saved)
    Entries[Reg] = Graph.entries(SavedIn[Reg]);
  stable_sort(F.Saved, [&](MCRegister A, MCRegister B) {
    return Entries[A] > Entries[B];
  });
  for (ArrayRef<MCRegister> Rest = F.Saved; !Rest.empty();) {
    ArrayRef<MCRegister> Group = Rest.take_front(F.RegistersPerSave);
    Blocks Region;
    for (MCRegister Reg : Group)
      Region.insert(SavedIn[Reg]);
    if (!(Region == SavedIn[Group.front()]))
      Region = Graph.cheapestRegion(Region);
    for (MCRegister Reg : Group)
      SavedIn[Reg] = Region;
    Rest = Rest.drop_front(Group.size());
  }
}

void Placer::placeSaves() {
  for (const MachineBasicBlock &MBB : MF) {
    RegisterSet Busy = registersBusyIn(MBB, Regs);
    for (MCRegister Reg : F.Saved)
      if (Busy & Regs.setOf(Reg))
        SavedIn[Reg].insert(MBB);
  }
  auto WidenStackArea = [&] {
    Blocks Need = Allocated;
    for (MCRegister Reg : F.Saved)
      Need.insert(SavedIn[Reg]);
    if (!(Need == Allocated))
      Allocated = Graph.cheapestRegion(Need);
  };
  if (F.SavesLieIn == Frame::StackArea) {
    WidenStackArea();
    for (MCRegister Reg : F.Saved)
      SavedIn[Reg] = Allocated;
    return;
  }
  for (MCRegister Reg : F.Saved)
    SavedIn[Reg] = Graph.cheapestRegion(SavedIn[Reg]);
  if (F.RegistersPerSave > 1)
    groupSaves();
  if (F.SavesLieIn == Frame::Record && !AlwaysLinked)
    WidenStackArea();
}

void Placer::chooseRegions() {
  Allocated = Graph.cheapestRegion(needAllocation(MF, Graph, Regs));
  freeRegisters();
  placeSaves();

  RegisterSet Sunk = 0;
  Blocks AllSaved = Graph.everything();
  for (MCRegister Reg : F.Saved) {
    AllSaved.intersect(SavedIn[Reg]);
    Sunk |= SavedIn[Reg].contains(MF.front()) ? 0 : Regs.setOf(Reg);
  }
  remarkOn(Sunk, "SinkSaves", "saved only on the paths that use them");
  // Later passes take a register on this list for theirs wherever no path to a
  // return needs it, as before a throw. Off the list it is live everywhere.
  erase_if(MF.getFrameInfo().getCalleeSavedInfo(),
           [&](const CalleeSavedInfo &Info) {
             return Sunk & Regs.setOf(Info.getReg());
           });

  if (AlwaysLinked && !F.hasLocals()) {
    // The link allocates such a frame for nothing, and so do pushes, which are
    // shorter than stores.
    if (F.SavesLieIn == Frame::Record)
      Allocated = Graph.everything();
    else if ((Allocated.empty() || AllSaved.contains(MF.front())) &&
             all_of(F.Saved,
                    [&](MCRegister Reg) { return SavedIn[Reg] == AllSaved; }))
      Allocated = AllSaved;
  }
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
  Pieces Entered = Lookup(EnteredIn);
  for (MCRegister Reg : F.Saved)
    if (!(Entered.Saved & Regs.setOf(Reg)))
      MBB.addLiveIn(Reg);
  if (Regs.LinkRegister && !Entered.Linked)
    MBB.addLiveIn(MF.getSubtarget().getRegisterInfo()->getRARegister());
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
  // A region that holds the entry holds every block.
  F.Throughout = stateOf(MF.front());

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

bool opt::placeFrame(MachineFunction &MF, Frame &F, const Registers &Regs) {
  bool AlwaysLinked = framesOf(MF.getFunction()) == Frames::All;
  if ((AlwaysLinked && F.isRecordAlone()) || !F.remove()) {
    LLVM_DEBUG(dbgs() << MF.getName() << ": the frame is left as it is\n");
    setChosen(MF, false);
    return false;
  }
  Placer(MF, F, AlwaysLinked, Regs).run();
  return true;
}
