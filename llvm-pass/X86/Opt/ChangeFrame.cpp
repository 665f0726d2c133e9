// Builds and takes down the pieces of a frame in the fewest instructions.
//
// Each instruction is followed by all of its own unwind information and no
// other's. Equal instructions thus have equal information, which keeps the
// tables exact when later passes merge or duplicate the tails of blocks.
#include "Diagnostics.h"
#include "X86/Opt/Frame.h"

#include "llvm/CodeGen/CFIInstBuilder.h"
#include "llvm/IR/Function.h"

using namespace llvm;
using namespace fpchain::x86;
using fpchain::opt::Pieces;

namespace {
class Builder {
public:
  Builder(MachineBasicBlock &MBB, MachineBasicBlock::iterator Before,
          const Frame &F, Pieces State, const Machine &X86)
      : MBB(MBB), Before(Before), F(F), State(State), X86(X86) {}

  void build(Pieces To);
  bool takeDown(Pieces To);

private:
  static constexpr int SlotBytes = Frame::SlotBytes;
  static constexpr int RecordBytes = 2 * SlotBytes, RedZoneBytes = 128;

  MachineInstrBuilder emit(unsigned Opcode) {
    MachineInstrBuilder MIB = X86.build(MBB, Before, Opcode).setMIFlag(Flag);
    // A debugger takes the first instruction with a line for the body's.
    if (Flag == MachineInstr::FrameSetup)
      MIB->setDebugLoc(DebugLoc());
    return MIB;
  }
  template <typename Directives> void describe(Directives Emit) {
    if (MBB.getParent()->needsFrameMoves())
      Emit(CFIInstBuilder(MBB, Before, Flag));
  }

  /// From the address of the record, whether or not that is linked.
  int64_t offsetOf(MCRegister Reg) const {
    int64_t Index = find(F.Saved, Reg) - F.Saved.begin();
    return -SlotBytes * (Index + 1) -
           (size_t(Index) < F.Above ? 0 : F.LocalBytes);
  }
  void addressSlot(const MachineInstrBuilder &MIB, MCRegister Reg) const {
    if (State.Linked)
      addAddress(MIB, X86.FP, offsetOf(Reg));
    else
      addAddress(MIB, X86.SP, offsetOf(Reg) - SlotBytes);
  }
  bool has(Pieces S, MCRegister Reg) const { return S.Saved & X86.setOf(Reg); }
  bool areFlagsLive() const;

  void link();
  void allocate(Pieces To);
  void lowerStack(int64_t From, int64_t To);
  void noteSaved(MCRegister Reg);
  void noteRestored(MCRegister Reg);

  MachineBasicBlock &MBB;
  MachineBasicBlock::iterator Before;
  const Frame &F;
  Pieces State;
  const Machine &X86;
  MachineInstr::MIFlag Flag = MachineInstr::FrameSetup;
};
} // namespace

/// Frames are built at the entry and in blocks of their own on edges, whose
/// other instructions are copies.
bool Builder::areFlagsLive() const { return MBB.isLiveIn(X86.Flags); }

void Builder::noteSaved(MCRegister Reg) {
  State.Saved |= X86.setOf(Reg);
  describe([&](const CFIInstBuilder &CFI) {
    CFI.buildOffset(Reg, offsetOf(Reg) - RecordBytes);
  });
}

void Builder::noteRestored(MCRegister Reg) {
  State.Saved &= ~X86.setOf(Reg);
  // Until the return, the red zone keeps such a slot as the table describes it.
  if (has(F.Throughout, Reg) && offsetOf(Reg) - SlotBytes >= -RedZoneBytes)
    return;
  describe([&](const CFIInstBuilder &CFI) { CFI.buildRestore(Reg); });
}

void Builder::link() {
  emit(X86.Push).addReg(X86.FP);
  describe([&](const CFIInstBuilder &CFI) {
    CFI.buildDefCFAOffset(RecordBytes);
    CFI.buildOffset(X86.FP, -RecordBytes);
  });
  emit(X86.Move).addDef(X86.FP).addReg(X86.SP);
  describe([&](const CFIInstBuilder &CFI) { CFI.buildDefCFARegister(X86.FP); });
  State.Linked = true;
}

/// Both offsets are from the record.
void Builder::lowerStack(int64_t From, int64_t To) {
  int64_t Bytes = From - To;
  if (!Bytes)
    return;
  if (Bytes == SlotBytes && none_of(F.Saved, [&](MCRegister Reg) {
        return has(State, Reg) && offsetOf(Reg) == To;
      }))
    emit(X86.Push).addReg(X86.Rax, RegState::Undef);
  else if (areFlagsLive())
    addAddress(emit(X86.Lea).addDef(X86.SP), X86.SP, -Bytes);
  else
    emit(X86.SubImmediate)
        .addDef(X86.SP)
        .addReg(X86.SP)
        .addImm(Bytes)
        ->addRegisterDead(X86.Flags,
                          MBB.getParent()->getSubtarget().getRegisterInfo());
}

/// Pushes the lower registers, and the upper ones while their slots come next.
void Builder::allocate(Pieces To) {
  int64_t Top = 0;
  for (auto [Index, Reg] : enumerate(F.Saved)) {
    if (has(State, Reg) || !has(To, Reg) ||
        (Index < F.Above && offsetOf(Reg) != Top - SlotBytes))
      continue;
    lowerStack(Top, offsetOf(Reg) + SlotBytes);
    emit(X86.Push).addReg(Reg, RegState::Kill);
    noteSaved(Reg);
    Top = offsetOf(Reg);
  }
  lowerStack(Top, -F.bytesBelowRecord());
  State.Allocated = true;
}

void Builder::build(Pieces To) {
  if (To.Linked && !State.Linked)
    link();
  if (To.Allocated && !State.Allocated)
    allocate(To);
  for (MCRegister Reg : F.Saved)
    if (has(To, Reg) && !has(State, Reg)) {
      MachineInstrBuilder Store = emit(X86.Store);
      addressSlot(Store, Reg);
      Store.addReg(Reg, RegState::Kill);
      noteSaved(Reg);
    }
}

bool Builder::takeDown(Pieces To) {
  Flag = MachineInstr::FrameDestroy;
  int64_t Rest = State.Allocated && !To.Allocated ? F.bytesBelowRecord() : 0;
  auto IsDue = [&](MCRegister Reg) { return has(State, Reg) && !has(To, Reg); };

  for (MCRegister Reg : reverse(F.Saved)) {
    if (!IsDue(Reg))
      continue;
    // A pop is shorter than a load, but needs rsp at its slot.
    if (offsetOf(Reg) == -Rest) {
      emit(X86.Pop).addDef(Reg);
      Rest -= SlotBytes;
    } else {
      addressSlot(emit(X86.Load).addDef(Reg), Reg);
    }
    noteRestored(Reg);
  }

  if (!State.Linked || To.Linked) {
    if (Rest)
      emit(X86.Move).addDef(X86.SP).addReg(X86.FP);
    return false;
  }
  if (Rest)
    emit(X86.Leave);
  else
    emit(X86.Pop).addDef(X86.FP);
  describe([&](const CFIInstBuilder &CFI) {
    CFI.buildDefCFA(X86.SP, SlotBytes);
    if (!F.Throughout.Linked)
      CFI.buildRestore(X86.FP);
  });
  return Rest;
}

void Frame::change(MachineBasicBlock &MBB, MachineBasicBlock::iterator Before,
                   Pieces From, Pieces To) {
  assert((To.Linked || !To.Allocated) && "locals are addressed from rbp");
  Builder B(MBB, Before, *this, From, X86);
  B.build(To);
  if (B.takeDown(To) && !std::exchange(UsesLeave, true))
    remark(MF.getFunction(), "Leave",
           "leave frees the frame and unlinks the record in one instruction");
}

/// Outside the stack area's region only a move can save a register, and that is
/// three bytes longer than a push.
Frame::Frame(MachineFunction &MF, const Machine &X86) : MF(MF), X86(X86) {
  if (MF.getFunction().hasOptSize())
    SavesLieIn = StackArea;
}

/// Registers that are saved just where the frame is allocated go below the
/// locals or, failing that, first. Either way they can be pushed.
void Frame::layOut(function_ref<unsigned(MCRegister)> Distance) {
  sort(Saved, [&](MCRegister A, MCRegister B) {
    return std::pair(Distance(A), B.id()) < std::pair(Distance(B), A.id());
  });
  size_t Below = raiseLocals(Saved.size() - count_if(Saved, Distance));
  std::rotate(Saved.begin(), Saved.begin() + Below, Saved.end());
  Above = Saved.size() - Below;
}
