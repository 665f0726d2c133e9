// Walks the code in the order of its text, with the row of the unwind table
// that the directives so far have built. Wherever that differs from the row
// that the frame's state calls for, it adds the difference.
//
// On x86 and AArch64, LLVM's directives are right in ordinary functions, and
// then nothing is added. They are wrong or late where the return address moves,
// around a lent frame register, in Swift's async prologue, and for slots that
// an epilogue has popped, which a signal may overwrite at once. After a `retaa`
// they leave the return address signed. On ARM they know nothing of epilogues.
#include "Frame/Analysis.h"

#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineInstrBundle.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/Support/LEB128.h"
#include "llvm/Target/TargetMachine.h"
#include <map>

using namespace llvm;
using namespace fpchain;

void fpchain::addCFI(MachineBasicBlock &MBB, MachineBasicBlock::iterator Before,
                     const MCCFIInstruction &Directive) {
  MachineFunction &MF = *MBB.getParent();
  BuildMI(MBB, Before, DebugLoc(),
          MF.getSubtarget().getInstrInfo()->get(TargetOpcode::CFI_INSTRUCTION))
      .addCFIIndex(MF.addFrameInst(Directive));
}

const MCCFIInstruction *fpchain::directiveOf(const MachineInstr &MI) {
  if (!MI.isCFIInstruction())
    return nullptr;
  return &MI.getMF()->getFrameInstructions()[MI.getOperand(0).getCFIIndex()];
}

namespace {
/// The CFA is Base + Offset or, if Through is set, [Base + Through] + Offset.
struct CFARule {
  unsigned Base;
  int64_t Offset;
  std::optional<int64_t> Through = std::nullopt;
  bool Opaque = false; ///< an expression of LLVM's, which is never overruled
};

struct Rule {
  enum Kind : uint8_t { Unchanged, Saved, Moved, Lost, Opaque };
  Kind What = Unchanged;
  int64_t Where = 0;
  bool operator==(Rule O) const { return What == O.What && Where == O.Where; }
};

/// What LLVM's directives say alone, and what they say with the added ones.
template <typename T> struct Both {
  T Stock, Current;
};

struct Row {
  Both<CFARule> CFA;
  std::map<unsigned, Both<Rule>> Columns;
  bool Signed = false; ///< the return address is
};

class CFIWriter {
public:
  CFIWriter(const FrameAnalysis &Frame, StockDirectives Stock)
      : Frame(Frame), D(Frame.D), Corrects(Stock == StockDirectives::Corrected),
        KnowsSigning(!Corrects || D.followsSigning(Frame.MF)),
        Pushed(D.bytesPushedOnEntry(Frame.MF.getFunction())) {}
  void run();

private:
  void begin();
  bool replay(const MCCFIInstruction &Directive);
  void replayUntil(MachineBasicBlock::instr_iterator End);
  void notePops(const MachineInstr &MI);

  std::optional<CFARule> derivedCFA(const FrameState &State) const;
  Rule derivedRule(int N, const FrameState &State) const;
  CFARule correctedCFA(const FrameState &State) const;
  Rule correctedRule(unsigned Column, Rule Stock,
                     const FrameState &State) const;
  bool isBare(const FrameState &State) const;
  bool isUndecided(const FrameState &State) const {
    return State.Link == Chain::Either ||
           derivedRule(D.RA, State).What == Rule::Lost;
  }

  void update(const FrameState &State);
  void setCFA(const CFARule &New);
  void setRule(unsigned Column, Rule New);
  void emit(const MCCFIInstruction &CFI) { addCFI(*Block, Where, CFI); }

  const FrameAnalysis &Frame;
  const Decoder &D;
  const bool Corrects, KnowsSigning;
  const int Pushed; ///< by the call
  Row Table;
  SmallVector<Row, 1> Remembered;
  SmallVector<unsigned> Popped; ///< by this block's epilogue so far
  SmallVector<MachineInstr *> Dropped;
  MachineBasicBlock *Block = nullptr;
  MachineBasicBlock::iterator Where;
  MachineBasicBlock::instr_iterator Replayed;
  bool Stale = true;
};
} // namespace

void CFIWriter::begin() {
  CFARule CFA{D.Dwarf[D.SP], Pushed};
  Table = {{CFA, CFA}, {}};
  for (auto [N, Column] : enumerate(D.Dwarf))
    if (Frame.saves(N))
      Table.Columns.try_emplace(Column);
  if (Pushed)
    Table.Columns[D.Dwarf[D.RA]] = {{Rule::Saved, -Pushed},
                                    {Rule::Saved, -Pushed}};
}

/// Returns whether the directive is still needed.
bool CFIWriter::replay(const MCCFIInstruction &Directive) {
  using CFI = MCCFIInstruction;
  auto Set = [&](unsigned Column, Rule New) {
    Both<Rule> Old = std::exchange(Table.Columns[Column], {New, New});
    return New.What != Rule::Unchanged || Old.Stock == New ||
           !(Old.Current == New);
  };
  auto &[Stock, Current] = Table.CFA;
  switch (Directive.getOperation()) {
  case CFI::OpDefCfa:
    Stock = Current = {Directive.getRegister(), Directive.getOffset()};
    return true;
  case CFI::OpDefCfaRegister:
    Stock.Base = Current.Base = Directive.getRegister();
    return true;
  case CFI::OpDefCfaOffset:
    Stock.Offset = Current.Offset = Directive.getOffset();
    return true;
  case CFI::OpAdjustCfaOffset:
    Stock.Offset += Directive.getOffset();
    Current.Offset += Directive.getOffset();
    return Directive.getOffset() != 0;
  case CFI::OpOffset:
    return Set(Directive.getRegister(), {Rule::Saved, Directive.getOffset()});
  case CFI::OpRestore:
  case CFI::OpSameValue:
    return Set(Directive.getRegister(), {});
  case CFI::OpRegister:
  case CFI::OpUndefined:
    return Set(Directive.getRegister(), {Rule::Opaque});
  case CFI::OpNegateRAState:
    Table.Signed = !Table.Signed;
    return true;
  case CFI::OpRememberState:
    Remembered.push_back(Table);
    return true;
  case CFI::OpRestoreState:
    Table = Remembered.pop_back_val();
    return true;
  case CFI::OpEscape: {
    const uint8_t *Bytes = Directive.getValues().bytes_begin();
    if (*Bytes == dwarf::DW_CFA_def_cfa_expression)
      Stock.Opaque = Current.Opaque = true;
    else if (*Bytes == dwarf::DW_CFA_expression ||
             *Bytes == dwarf::DW_CFA_val_expression)
      Set(decodeULEB128(Bytes + 1), {Rule::Opaque});
    return true;
  }
  default:
    return true;
  }
}

void CFIWriter::replayUntil(MachineBasicBlock::instr_iterator End) {
  for (; Replayed != End; ++Replayed)
    if (const MCCFIInstruction *Directive = directiveOf(*Replayed)) {
      Stale = true;
      if (!Corrects || !replay(*Directive))
        Dropped.push_back(&*Replayed);
    }
}

/// Slots in a red zone stay valid, and keep their rules.
void CFIWriter::notePops(const MachineInstr &MI) {
  if (D.RedZoneBytes || !MI.getFlag(MachineInstr::FrameDestroy) ||
      !MI.mayLoad())
    return;
  const MCRegisterInfo &MRI = *Frame.MF.getTarget().getMCRegisterInfo();
  for (const MachineOperand &MO : MI.defs())
    Popped.push_back(MRI.getDwarfRegNum(MO.getReg(), /*isEH=*/true));
  Stale = true;
}

std::optional<CFARule> CFIWriter::derivedCFA(const FrameState &State) const {
  if (State.Link == Chain::Own)
    return CFARule{D.Dwarf[Frame.FP], -State.OwnFP};
  if (State.Link == Chain::Lent && State.Stash)
    return CFARule{D.Dwarf[D.SP], -State.OwnFP, State.Stash};
  if (std::optional<int64_t> SP = State.Regs[D.SP].Value.address())
    return CFARule{D.Dwarf[D.SP], -*SP};
  for (auto [Column, Reg] : zip(D.Dwarf, State.Regs))
    if (Reg.Value.address())
      return CFARule{Column, -Reg.Value.N};
  return std::nullopt;
}

Rule CFIWriter::derivedRule(int N, const FrameState &State) const {
  if (State.Regs[N].Slot)
    return {Rule::Saved, *State.Regs[N].Slot};
  Symbolic Wanted{Symbolic::Entry, N};
  if (State.Regs[N].Value == Wanted)
    return {};
  for (auto [Column, Reg] : zip(D.Dwarf, State.Regs))
    if (Reg.Value == Wanted)
      return {Rule::Moved, Column};
  return {N == D.RA ? Rule::Lost : Rule::Unchanged};
}

/// Whether nothing is left of the frame but a pushed return address, wherever a
/// tail call moved it. The row is then that of an entry, unless it may tell of
/// an ordinary frame's saves in the red zone.
bool CFIWriter::isBare(const FrameState &State) const {
  std::optional<int64_t> SP = State.Regs[D.SP].Value.address();
  auto Column = Table.Columns.find(D.Dwarf[Frame.FP]);
  if (!Pushed || State.Link != Chain::Callers || !SP ||
      SP != State.Regs[D.RA].Slot || Column == Table.Columns.end())
    return false;
  Rule Stock = Column->second.Stock;
  bool IsSaved = Stock.What == Rule::Saved;
  bool IsStale = IsSaved && State.Regs[Frame.FP].Slot != Stock.Where;
  // A path that had no frame may share an epilogue's last instructions.
  if (!State.HadRecord)
    return IsStale && SP == -Pushed;
  return !D.RedZoneBytes || SP != -Pushed || IsStale ||
         (IsSaved && Stock.Where != -2 * Pushed);
}

CFARule CFIWriter::correctedCFA(const FrameState &State) const {
  const CFARule &Stock = Table.CFA.Stock;
  if (Stock.Opaque || isUndecided(State))
    return Stock;
  if (isBare(State))
    return {D.Dwarf[D.SP], Pushed};
  // A probing loop keeps the CFA in a scratch register.
  int Base = D.numberOfDwarf(Stock.Base);
  bool Holds = Base < 0 ? State.Link == Chain::Callers
                        : State.Regs[Base].Value.address() == -Stock.Offset;
  return Holds && State.Link != Chain::Lent ? Stock
                                            : derivedCFA(State).value_or(Stock);
}

Rule CFIWriter::correctedRule(unsigned Column, Rule Stock,
                              const FrameState &State) const {
  int N = D.numberOfDwarf(Column);
  if (Stock.What == Rule::Opaque)
    return Stock;
  if (isBare(State))
    return N == D.RA ? Rule{Rule::Saved, -Pushed} : Rule();
  std::optional<int64_t> SP = State.Regs[D.SP].Value.address();
  if (is_contained(Popped, Column) && (!SP || Stock.Where < *SP))
    return {};
  if (N < 0 || isUndecided(State) ||
      (Stock.What == Rule::Saved && State.Regs[N].Slot == Stock.Where))
    return Stock;
  return State.Regs[N].Value == Symbolic{Symbolic::Entry, N}
             ? Rule()
             : derivedRule(N, State);
}

void CFIWriter::update(const FrameState &State) {
  if (KnowsSigning && std::exchange(Table.Signed, State.Signed) != State.Signed)
    emit(MCCFIInstruction::createNegateRAState(nullptr));
  if (Corrects) {
    setCFA(correctedCFA(State));
    for (auto &[Column, Rules] : Table.Columns)
      setRule(Column, correctedRule(Column, Rules.Stock, State));
  } else if (std::optional<CFARule> CFA = derivedCFA(State)) {
    setCFA(*CFA);
    for (unsigned Column : make_first_range(reverse(Table.Columns)))
      setRule(Column, derivedRule(D.numberOfDwarf(Column), State));
  } else {
    // Only a trap that paths with and without a frame share has no rule.
    setRule(D.Dwarf[D.RA], {Rule::Lost});
  }
}

/// The offset is negative once a tailcc function has popped its arguments, and
/// assemblers would emit that as unsigned.
static std::string encode(const CFARule &CFA, int DataAlignmentFactor) {
  std::string Bytes;
  raw_string_ostream OS(Bytes);
  if (!CFA.Through) {
    OS << uint8_t{dwarf::DW_CFA_def_cfa_sf} << static_cast<char>(CFA.Base);
    encodeSLEB128(CFA.Offset / DataAlignmentFactor, OS);
    return Bytes;
  }
  OS << static_cast<char>(dwarf::DW_OP_breg0 + CFA.Base);
  encodeSLEB128(*CFA.Through, OS);
  OS << uint8_t{dwarf::DW_OP_deref} << uint8_t{dwarf::DW_OP_plus_uconst};
  encodeULEB128(CFA.Offset, OS);
  return std::string{dwarf::DW_CFA_def_cfa_expression,
                     static_cast<char>(Bytes.size())} +
         Bytes;
}

void CFIWriter::setCFA(const CFARule &New) {
  CFARule Old = std::exchange(Table.CFA.Current, New);
  bool SameBase = New.Base == Old.Base, SameOffset = New.Offset == Old.Offset;
  if (New.Opaque || (SameBase && SameOffset && New.Through == Old.Through))
    return;
  int Word = Frame.MF.getTarget().getMCAsmInfo()->getCalleeSaveStackSlotSize();
  if (New.Through || New.Offset < 0)
    emit(MCCFIInstruction::createEscape(nullptr, encode(New, -Word)));
  else if (Corrects || Old.Through || Old.Offset < 0 ||
           (!SameBase && !SameOffset))
    emit(MCCFIInstruction::cfiDefCfa(nullptr, New.Base, New.Offset));
  else if (SameBase)
    emit(MCCFIInstruction::cfiDefCfaOffset(nullptr, New.Offset));
  else
    emit(MCCFIInstruction::createDefCfaRegister(nullptr, New.Base));
}

void CFIWriter::setRule(unsigned Column, Rule New) {
  if (std::exchange(Table.Columns[Column].Current, New) == New)
    return;
  switch (New.What) {
  case Rule::Unchanged:
    return emit(MCCFIInstruction::createRestore(nullptr, Column));
  case Rule::Saved:
    return emit(MCCFIInstruction::createOffset(nullptr, Column, New.Where));
  case Rule::Moved:
    return emit(MCCFIInstruction::createRegister(nullptr, Column, New.Where));
  case Rule::Lost:
    return emit(MCCFIInstruction::createUndefined(nullptr, Column));
  case Rule::Opaque:
    llvm_unreachable("an opaque rule was overruled");
  }
}

void CFIWriter::run() {
  for (MachineBasicBlock &MBB : Frame.MF) {
    if (MBB.isEntryBlock() || MBB.isBeginSection())
      begin();
    Block = &MBB;
    Replayed = MBB.instr_begin();
    Popped.clear();
    Frame.visit(MBB, [&](const FrameAnalysis::Transition &T) {
      // At the end of a block, LLVM's next directive may still be to come.
      if (!T.MI && Corrects)
        return;
      replayUntil(T.MI ? T.MI->getIterator() : MBB.instr_end());
      Where = T.MI ? getBundleStart(Replayed) : Replayed;
      // A statement that borrows is described as borrowing while it runs.
      bool Borrows = T.After.Link == Chain::Lent && T.MI && T.MI->isInlineAsm();
      if (std::exchange(Stale, false) || T.IsNew || Borrows)
        update(Borrows ? T.After : T.Before);
      if (Corrects)
        notePops(*T.MI);
      // At once, since LLVM's next directive may adjust the plain rule.
      if (T.Before.Link == Chain::Lent && T.After.Link == Chain::Own) {
        Where = Replayed = getBundleEnd(Replayed);
        setCFA(*derivedCFA(T.After));
      }
    });
    replayUntil(MBB.instr_end());
  }
  for (MachineInstr *MI : Dropped)
    MI->eraseFromBundle();
}

void fpchain::writeUnwindInfo(const FrameAnalysis &Frame,
                              StockDirectives Stock) {
  CFIWriter(Frame, Stock).run();
}
