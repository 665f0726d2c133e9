#include "X86/Opt/PlaceFrame.h"
#include "Diagnostics.h"
#include "X86/Opt/FreeRegisters.h"
#include "X86/Opt/Needs.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/MC/MCContext.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::x86;

namespace {
class Placer {
public:
  Placer(MachineFunction &MF, Frame F, bool AlwaysLinked, const Machine &X86)
      : MF(MF), TII(*MF.getSubtarget().getInstrInfo()), F(std::move(F)),
        AlwaysLinked(AlwaysLinked), X86(X86), Graph(MF) {}

  void run();

private:
  void chooseRegions();
  void chooseLayout();
  Pieces stateOf(const MachineBasicBlock &MBB) const;
  void changeOn(Edge E, Pieces From, Pieces To);
  void finish(MachineBasicBlock &MBB, bool IsUniform);
  void remarkOn(GprSet Registers, StringRef Name, StringRef What) const;

  MachineFunction &MF;
  const TargetInstrInfo &TII;
  Frame F;
  bool AlwaysLinked;
  const Machine &X86;
  Flow Graph;
  Blocks Allocated;
  SmallDenseMap<MCRegister, Blocks, 8> SavedIn;
  /// For the blocks that change state, the one that they are entered in and
  /// the one that they end in.
  SmallDenseMap<MachineBasicBlock *, Pieces, 8> EnteredIn, EndsIn;
  bool UsesLeave = false;
};
} // namespace

void Placer::remarkOn(GprSet Registers, StringRef Name, StringRef What) const {
  if (!Registers)
    return;
  SmallVector<std::string, 5> Names;
  for (MCRegister Reg : X86.CalleeSaved)
    if (Registers & X86.setOf(Reg))
      Names.push_back(
          StringRef(MF.getSubtarget().getRegisterInfo()->getName(Reg)).lower());
  remark(MF.getFunction(), Name, What + ": " + join(Names, ", "));
}

void Placer::chooseRegions() {
  Allocated = Graph.cheapestRegion(needAllocation(MF, Graph, X86));
  remarkOn(freeRegisters(MF, Graph, Allocated, F.Saved, X86), "FreeRegisters",
           "paths that make no call use scratch registers in place of");

  for (const MachineBasicBlock &MBB : MF) {
    GprSet Busy = registersBusyIn(MBB, X86);
    for (MCRegister Reg : F.Saved)
      if (Busy & X86.setOf(Reg))
        SavedIn[Reg].insert(MBB);
  }
  GprSet Sunk = 0;
  Blocks AllSaved = Graph.everything();
  for (MCRegister Reg : F.Saved) {
    Blocks &Region = SavedIn[Reg];
    Region = Graph.cheapestRegion(Region);
    AllSaved.intersect(Region);
    Sunk |= Region.contains(MF.front()) ? 0 : X86.setOf(Reg);
  }
  remarkOn(Sunk, "SinkSaves", "saved only on the paths that use them");
  // Later passes take a register on this list for theirs wherever no path to a
  // return needs it, as before a throw. Off the list it is live everywhere.
  erase_if(MF.getFrameInfo().getCalleeSavedInfo(),
           [&](const CalleeSavedInfo &Info) {
             return Sunk & X86.setOf(Info.getReg());
           });

  // Pushes allocate such a frame for nothing, and are shorter than stores.
  if (AlwaysLinked && !F.LocalBytes &&
      (Allocated.empty() || AllSaved.contains(MF.front())) &&
      all_of(F.Saved,
             [&](MCRegister Reg) { return !SavedIn[Reg].distance(AllSaved); }))
    Allocated = AllSaved;
  if (!Allocated.contains(MF.front()) && !AlwaysLinked)
    remark(MF.getFunction(), "SinkRecord",
           "the record is linked only on the paths that call or use the stack");
}

static bool hasLocals(const MachineFrameInfo &MFI) {
  return MFI.getMaxCallFrameSize() ||
         any_of(seq(MFI.getObjectIndexEnd()),
                [&](int Index) { return !MFI.isDeadObjectIndex(Index); });
}

/// Registers that are saved where the frame is allocated go first, so that they
/// can be pushed.
void Placer::chooseLayout() {
  auto Distance = [&](MCRegister Reg) {
    return SavedIn[Reg].distance(Allocated);
  };
  sort(F.Saved, [&](MCRegister A, MCRegister B) {
    return std::pair(Distance(A), B.id()) < std::pair(Distance(B), A.id());
  });
  F.PaddingFirst = F.LocalBytes == Frame::SlotBytes &&
                   !hasLocals(MF.getFrameInfo()) && none_of(F.Saved, Distance);
}

Pieces Placer::stateOf(const MachineBasicBlock &MBB) const {
  Pieces State;
  State.Allocated = Allocated.contains(MBB);
  State.Linked = State.Allocated || AlwaysLinked;
  for (const auto &[Reg, Region] : SavedIn)
    State.Saved |= Region.contains(MBB) ? X86.setOf(Reg) : 0;
  return State;
}

void Placer::changeOn(Edge E, Pieces From, Pieces To) {
  MachineBasicBlock &MBB = Graph.blockOn(E);
  if (&MBB != E.first)
    EnteredIn[&MBB] = From;
  if (&MBB == E.second) {
    UsesLeave |= changeFrame(MBB, MBB.begin(), F, From, To, X86);
    return;
  }
  if (!From.includes(To) || !Flow::isShortReturn(*E.second)) {
    UsesLeave |= changeFrame(MBB, MBB.getFirstTerminator(), F, From, To, X86);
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
  GprSet Saved = Lookup(EnteredIn).Saved;
  for (MCRegister Reg : F.Saved)
    if (!(Saved & X86.setOf(Reg)))
      MBB.addLiveIn(Reg);
  MBB.sortUniqueLiveIns();

  if (MBB.isReturnBlock()) {
    UsesLeave |= changeFrame(MBB, MBB.getFirstTerminator(), F, Lookup(EndsIn),
                             Pieces(), X86);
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
  chooseLayout();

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
  EnteredIn[&Entry] = Pieces();
  changeFrame(Entry, Entry.begin(), F, Pieces(), stateOf(Entry), X86);
  for (MachineBasicBlock &MBB : MF)
    finish(MBB, Changes.empty());
  if (UsesLeave)
    remark(MF.getFunction(), "Leave",
           "leave frees the frame and unlinks the record in one instruction");
}

void x86::placeFrame(MachineFunction &MF, Frame F, bool AlwaysLinked,
                     const Machine &X86) {
  Placer(MF, std::move(F), AlwaysLinked, X86).run();
}
