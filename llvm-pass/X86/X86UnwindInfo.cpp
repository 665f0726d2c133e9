// Makes .eh_frame exact at every instruction.
//
// LLVM's directives are right in ordinary functions, and then nothing is added.
// They are wrong or late where the return address moves, around a borrowed
// frame register, in Swift's async prologue, and for the slots that an i386
// epilogue has popped, which a signal may overwrite at once. This pass replays
// the directives, and wherever the rules differ from what the frame analysis
// knows, adds the difference.
#include "X86/X86FrameState.h"

#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/Function.h"
#include "llvm/MC/MCDwarf.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/Support/LEB128.h"
#include "llvm/Target/TargetMachine.h"
#include <array>

using namespace llvm;
using namespace fpchain;
using namespace fpchain::x86;

namespace {
/// One row of the table, for the general registers and the return address.
struct Rules {
  unsigned Base = 0;
  int64_t Offset = 0;
  /// If set, the CFA is Offset past the word that lies this far above Base.
  std::optional<int64_t> Through;
  /// Offsets from the CFA by DWARF number; zero for an unchanged register.
  std::array<int64_t, 17> Slots{};

  void apply(const MCCFIInstruction &Directive);
};

class Corrector {
public:
  Corrector(MachineFunction &MF, const ISA &I);
  void run(const FrameAnalysis &Frame);

private:
  unsigned dwarfNumber(MCRegister Reg) const {
    return I.TM.getMCRegisterInfo()->getDwarfRegNum(Reg, /*isEH=*/true);
  }
  Rules exactRules(const FrameState &State) const;
  void emitDifference(MachineInstr &Before, const Rules &Wanted);
  void emit(MachineInstr &Before, const MCCFIInstruction &Directive) {
    I.addCFI(*Before.getParent(), Before, Directive);
  }

  MachineFunction &MF;
  const ISA &I;
  unsigned SP, FP, PC;
  Rules Initial;
  Rules Stock;                  // from LLVM's directives alone
  Rules Current;                // from those and the added ones
  SmallVector<unsigned> Popped; // in this block's epilogue so far
};
} // namespace

void Rules::apply(const MCCFIInstruction &Directive) {
  switch (Directive.getOperation()) {
  case MCCFIInstruction::OpDefCfa:
    Through.reset();
    Offset = Directive.getOffset();
    [[fallthrough]];
  case MCCFIInstruction::OpDefCfaRegister:
    Base = Directive.getRegister();
    break;
  case MCCFIInstruction::OpDefCfaOffset:
    Offset = Directive.getOffset();
    break;
  case MCCFIInstruction::OpAdjustCfaOffset:
    Offset += Directive.getOffset();
    break;
  case MCCFIInstruction::OpOffset:
    if (Directive.getRegister() < Slots.size())
      Slots[Directive.getRegister()] = Directive.getOffset();
    break;
  case MCCFIInstruction::OpRestore:
  case MCCFIInstruction::OpSameValue:
    if (Directive.getRegister() < Slots.size())
      Slots[Directive.getRegister()] = 0;
    break;
  default:
    break;
  }
}

Corrector::Corrector(MachineFunction &MF, const ISA &I)
    : MF(MF), I(I), SP(dwarfNumber(I.SP)), FP(dwarfNumber(I.FP)),
      PC(dwarfNumber(I.TM.getMCRegisterInfo()->getRARegister())) {
  Initial.Base = SP;
  Initial.Offset = I.WordBytes;
  Initial.Slots[PC] = -I.WordBytes;
}

Rules Corrector::exactRules(const FrameState &State) const {
  Rules Exact = Stock;
  if (State.FP == FrameState::Mixed || State.FP == FrameState::Switched)
    return Exact;
  int64_t CFA = I.WordBytes;
  Exact.Slots[PC] = State.ReturnAddress - CFA;
  // On x86-64 popped slots stay valid in the red zone, and keep their rules.
  if (!I.Is64Bit)
    for (unsigned Reg : Popped)
      Exact.Slots[Reg] = 0;

  if (State.FP != FrameState::Callers) {
    Exact.Base = FP;
    Exact.Offset = CFA - *State.Record;
    Exact.Slots[FP] = *State.Record - CFA;
    if (State.FP == FrameState::Borrowed) {
      Exact.Base = SP;
      Exact.Through = State.Stash;
    }
    return Exact;
  }
  if (!State.Record || Exact.Slots[FP] != *State.Record - CFA)
    Exact.Slots[FP] = 0;
  // A probing loop keeps the CFA in a scratch register.
  if (!State.SP || (Stock.Base != SP && Stock.Base != FP))
    return Exact;
  // Nothing is left of the frame but the return address, wherever it moved.
  if (State.WasLinked && State.SP == State.ReturnAddress &&
      (!I.Is64Bit || *State.SP != 0 || Exact.Slots[FP] != -2 * I.WordBytes))
    return Initial;
  Exact.Base = SP;
  Exact.Offset = CFA - *State.SP;
  return Exact;
}

static MCCFIInstruction indirectCFA(const Rules &R) {
  std::string Expression;
  raw_string_ostream OS(Expression);
  OS << char(dwarf::DW_OP_breg0 + R.Base);
  encodeSLEB128(*R.Through, OS);
  OS << char(dwarf::DW_OP_deref) << char(dwarf::DW_OP_plus_uconst);
  encodeULEB128(R.Offset, OS);
  std::string Head = {dwarf::DW_CFA_def_cfa_expression,
                      char(Expression.size())};
  return MCCFIInstruction::createEscape(nullptr, Head + Expression);
}

void Corrector::emitDifference(MachineInstr &Before, const Rules &Wanted) {
  if (Wanted.Base != Current.Base || Wanted.Offset != Current.Offset ||
      Wanted.Through != Current.Through)
    emit(Before, Wanted.Through ? indirectCFA(Wanted)
                                : MCCFIInstruction::cfiDefCfa(
                                      nullptr, Wanted.Base, Wanted.Offset));
  for (auto [Reg, Slot] : enumerate(Wanted.Slots))
    if (Slot != Current.Slots[Reg])
      emit(Before, Slot ? MCCFIInstruction::createOffset(nullptr, Reg, Slot)
                        : MCCFIInstruction::createRestore(nullptr, Reg));
  Current = Wanted;
}

void Corrector::run(const FrameAnalysis &Frame) {
  for (MachineBasicBlock &MBB : MF) {
    if (MBB.isEntryBlock() || MBB.isBeginSection())
      Stock = Current = Initial;
    std::optional<FrameState> State = Frame.onEntryTo(MBB);
    Popped.clear();
    bool Stale = true;
    for (MachineInstr &MI : MBB) {
      if (MI.isCFIInstruction()) {
        const MCCFIInstruction &Directive =
            MF.getFrameInstructions()[MI.getOperand(0).getCFIIndex()];
        Stock.apply(Directive);
        Current.apply(Directive);
        Stale = true;
      }
      if (!State || MI.isMetaInstruction())
        continue;
      FrameState Before = *State;
      Frame.step(*State, MI);
      if (Stale)
        emitDifference(MI, exactRules(Before));
      // A borrowing statement is described as borrowing while it runs.
      if (MI.isInlineAsm() && State->FP == FrameState::Borrowed)
        emitDifference(MI, exactRules(*State));
      Stale = Before.SP != State->SP || Before.FP != State->FP ||
              Before.Stash != State->Stash;
      if (MI.getOpcode() == I.Pop && MI.getFlag(MachineInstr::FrameDestroy)) {
        Popped.push_back(dwarfNumber(MI.getOperand(0).getReg()));
        Stale = true;
      }
    }
  }
}

/// A frame that is realigned above its record is described by expressions,
/// which are not replayed here. They go stale in its epilogues:
///
///   mov SLOT(%rbp), %r10; pop ...; pop %rbp; lea -8(%r10), %rsp; ret
static void correctRealignedEpilogue(MachineBasicBlock &MBB, const ISA &I) {
  auto Unlink =
      find_if(MBB, [&](const MachineInstr &MI) { return I.isPopOf(MI, I.FP); });
  if (Unlink == MBB.end())
    return;
  auto Release = next_nodbg(Unlink, MBB.end());
  if (Release == MBB.end() || Release->getOpcode() != I.Lea)
    return;
  const MCRegisterInfo &MRI = *I.TM.getMCRegisterInfo();
  Register Base = Release->getOperand(1 + MemBase).getReg();
  auto Reloaded = Unlink;
  while (Reloaded != MBB.begin() &&
         !std::prev(Reloaded)->definesRegister(Base, nullptr))
    --Reloaded;

  I.addCFI(MBB, Reloaded, MCCFIInstruction::createRememberState(nullptr));
  I.addCFI(
      MBB, Reloaded,
      MCCFIInstruction::cfiDefCfa(nullptr, MRI.getDwarfRegNum(Base, true), 0));
  for (auto MI = Reloaded; MI != Release; ++MI)
    if (MI->getOpcode() == I.Pop)
      I.addCFI(
          MBB, std::next(MI),
          MCCFIInstruction::createRestore(
              nullptr, MRI.getDwarfRegNum(MI->getOperand(0).getReg(), true)));
  if (MachineBasicBlock *Next = MBB.getNextNode();
      Next && !Next->isBeginSection())
    I.addCFI(*Next,
             find_if_not(
                 *Next,
                 [](const MachineInstr &MI) { return MI.isCFIInstruction(); }),
             MCCFIInstruction::createRestoreState(nullptr));
}

static bool hasExpressions(const MachineFunction &MF) {
  return any_of(MF.getFrameInstructions(), [](const MCCFIInstruction &D) {
    return D.getOperation() == MCCFIInstruction::OpEscape;
  });
}

void x86::correctUnwindInfo(MachineFunction &MF, const FrameAnalysis &Frame,
                            const ISA &I) {
  // An interrupt frame is no call frame, and LLVM's offsets are not from it.
  if (MF.getFunction().getCallingConv() == CallingConv::X86_INTR)
    return;
  if (!hasExpressions(MF))
    return Corrector(MF, I).run(Frame);
  for (MachineBasicBlock &MBB : MF)
    correctRealignedEpilogue(MBB, I);
}
