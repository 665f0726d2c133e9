// LLVM ends a variable's location in a scratch register after the call that
// clobbers it, so a debugger that goes up from the callee shows garbage. Stock
// code mostly escapes this, because the variable has long been located in a
// callee-saved register. Rearranging must not take that away.
#include "Opt/DebugInfo.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"

using namespace llvm;
using namespace fpchain;

// An added entry is told by saying that the register is saved in itself.
void opt::listAllAsSaved(MachineFunction &MF) {
  std::vector<CalleeSavedInfo> &List = MF.getFrameInfo().getCalleeSavedInfo();
  for (const MCPhysReg *Reg = MF.getRegInfo().getCalleeSavedRegs(); *Reg; ++Reg)
    if (none_of(List, [&](auto &Info) { return Info.getReg() == *Reg; }))
      List.emplace_back(*Reg).setDstReg(*Reg);
}

void opt::unlistUnsaved(MachineFunction &MF) {
  erase_if(MF.getFrameInfo().getCalleeSavedInfo(), [](const auto &Info) {
    return Info.isSpilledToReg() && Info.getDstReg() == Info.getReg();
  });
}

bool opt::supersedes(const MachineInstr &New, const MachineInstr &Old) {
  return Old.getDebugVariable() == New.getDebugVariable() &&
         Old.getDebugLoc().getInlinedAt() == New.getDebugLoc().getInlinedAt() &&
         Old.getDebugExpression()->fragmentsOverlap(New.getDebugExpression());
}

namespace {
/// Two registers that hold one value, which reached the first one later.
using Copy = std::pair<MCRegister, MCRegister>;

/// Follows one block. Its start restates every location.
class CopyTracker {
public:
  CopyTracker(const MachineFunction &MF, SmallVectorImpl<Copy> &Copies)
      : TII(*MF.getSubtarget().getInstrInfo()),
        TRI(*MF.getSubtarget().getRegisterInfo()), Copies(Copies) {}
  void visit(MachineInstr &MI);

private:
  bool changes(const MachineInstr &MI, MCRegister Reg) const {
    return Reg && MI.modifiesRegister(Reg, &TRI);
  }
  MCRegister translate(MCRegister Part, MCRegister From, MCRegister To) const;
  void noteCopy(MCRegister To, MCRegister From);
  MCRegister survivorOf(MCRegister Reg, const MachineInstr &Call) const;
  void relocateBefore(MachineInstr &Call);

  const TargetInstrInfo &TII;
  const TargetRegisterInfo &TRI;
  SmallVectorImpl<Copy> &Copies;
  /// The DBG_VALUEs now in force.
  SmallVector<MachineInstr *> Open;
};
} // namespace

/// The same part of \p To that \p Part is of \p From, if it is one.
MCRegister CopyTracker::translate(MCRegister Part, MCRegister From,
                                  MCRegister To) const {
  if (Part == From)
    return To;
  unsigned Index = TRI.getSubRegIndex(From, Part);
  return Index ? TRI.getSubReg(To, Index) : MCRegister();
}

void CopyTracker::noteCopy(MCRegister To, MCRegister From) {
  if (TRI.regsOverlap(To, From))
    return;
  SmallVector<Copy> New{{To, From}};
  for (auto [Later, Earlier] : Copies)
    for (auto [Near, Far] : {Copy(Later, Earlier), Copy(Earlier, Later)}) {
      if (MCRegister Part = translate(Near, From, To))
        New.emplace_back(Part, Far);
      else if (MCRegister Source = translate(From, Near, Far))
        New.emplace_back(To, Source);
    }
  for (Copy Each : New)
    if (!is_contained(Copies, Each))
      Copies.push_back(Each);
}

/// A register that equals \p Reg and outlasts \p Call, if there is one.
MCRegister CopyTracker::survivorOf(MCRegister Reg,
                                   const MachineInstr &Call) const {
  for (auto [To, From] : Copies)
    if (MCRegister Part = translate(Reg, From, To); Part && !changes(Call, To))
      return Part;
  return MCRegister();
}

void CopyTracker::relocateBefore(MachineInstr &Call) {
  for (MachineInstr *&Value : Open) {
    MachineInstr *New = nullptr;
    for (auto [Index, MO] : enumerate(Value->debug_operands())) {
      if (!MO.isReg() || !changes(Call, MO.getReg()))
        continue;
      MCRegister Survivor = survivorOf(MO.getReg(), Call);
      if (!Survivor)
        continue;
      if (!New) {
        New = Call.getMF()->CloneMachineInstr(Value);
        Call.getParent()->insert(Call, New);
      }
      New->getDebugOperand(Index).setReg(Survivor);
    }
    if (New)
      Value = New;
  }
}

void CopyTracker::visit(MachineInstr &MI) {
  if (MI.isDebugValue()) {
    erase_if(Open, [&](auto *Old) { return opt::supersedes(MI, *Old); });
    if (!MI.isDebugEntryValue())
      Open.push_back(&MI);
  }
  if (MI.isMetaInstruction())
    return;
  if (MI.isCall() && !MI.isReturn() && !Copies.empty())
    relocateBefore(MI);
  erase_if(Open, [&](const MachineInstr *Value) {
    return any_of(Value->debug_operands(), [&](const MachineOperand &MO) {
      return MO.isReg() && changes(MI, MO.getReg());
    });
  });
  erase_if(Copies, [&](Copy Each) {
    return changes(MI, Each.first) || changes(MI, Each.second);
  });
  if (std::optional<DestSourcePair> Pair = TII.isCopyInstr(MI))
    noteCopy(Pair->Destination->getReg(), Pair->Source->getReg());
}

void opt::locateInSurvivors(MachineFunction &MF) {
  if (!MF.getFrameInfo().hasCalls())
    return;
  // At the end of each block. A loop's header finds none on its back edge.
  std::vector<SmallVector<Copy, 0>> Copies(MF.getNumBlockIDs());
  for (MachineBasicBlock *MBB :
       ReversePostOrderTraversal<MachineFunction *>(&MF)) {
    SmallVector<Copy, 0> Known;
    if (!MBB->pred_empty() && !MBB->isEHPad())
      Known = Copies[(*MBB->pred_begin())->getNumber()];
    for (const MachineBasicBlock *From : MBB->predecessors())
      erase_if(Known, [&](Copy Each) {
        return !is_contained(Copies[From->getNumber()], Each);
      });
    CopyTracker Tracker(MF, Known);
    for (MachineInstr &MI : *MBB)
      Tracker.visit(MI);
    Copies[MBB->getNumber()] = std::move(Known);
  }
}
