#include "ARM/ARMUnwindInfo.h"
#include "Policy.h"

#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/CodeGen/AsmPrinter.h"
#include "llvm/CodeGen/AsmPrinterHandler.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/Support/LEB128.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::arm;

void arm::keepFramesUnconditional(const Frame &F) {
  bool FindsFrameFromSP = !F.MF.getSubtarget().getFrameLowering()->hasFP(F.MF);
  for (MachineBasicBlock &MBB : F.MF)
    for (MachineInstr &MI : MBB) {
      if (MI.isReturn() || MI.isCall() || !MI.definesRegister(F.I.SP, nullptr))
        continue;
      if (FindsFrameFromSP || MI.mayLoad() ||
          MI.getFlag(MachineInstr::FrameSetup))
        Emitter::after(F, MI).note({Note::Barrier});
    }
}

namespace {
/// The CFA is Base + Offset or, if Addend is set, [Base + Offset] + Addend.
struct CFARule {
  int Base = SPNumber;
  int32_t Offset = 0;
  std::optional<int32_t> Addend;
};

struct RegisterRule {
  enum Kind : uint8_t { Unchanged, Saved, Moved, Lost };
  Kind What = Unchanged;
  int32_t Where = 0;
};

/// Emits the difference between each state and the one before it in the text.
class Describer {
public:
  Describer(const Frame &F, const FrameAnalysis &Analysis)
      : F(F), Analysis(Analysis) {}

  void describe(MachineBasicBlock &MBB) {
    Block = &MBB;
    Analysis.visit(
        MBB, [&](MachineInstr *MI, const FrameState &State, const char *) {
          Where = MI ? getBundleStart(MI->getIterator()) : MBB.instr_end();
          update(State);
        });
  }

private:
  std::optional<CFARule> ruleForCFA(const FrameState &State) const {
    if (State.Link == Chain::Own)
      return CFARule{F.Record.dwarf_register, -State.OwnFP, {}};
    Symbolic SP = State.Regs[SPNumber];
    if (SP.What == Symbolic::Stack)
      return CFARule{SPNumber, -SP.N, {}};
    if (SP.What == Symbolic::Parked)
      return CFARule{SPNumber, -SP.N, -State.OwnFP};
    for (int N = 0; N != SPNumber; ++N)
      if (State.Regs[N].What == Symbolic::Stack)
        return CFARule{N, -State.Regs[N].N, {}};
    return std::nullopt;
  }

  static RegisterRule ruleFor(int N, const FrameState &State) {
    if (State.Slots[N])
      return {RegisterRule::Saved, *State.Slots[N]};
    Symbolic Wanted{Symbolic::Entry, N};
    if (N >= D8Number || State.Regs[N] == Wanted)
      return {};
    if (const auto *Holder = find(State.Regs, Wanted);
        Holder != State.Regs.end())
      return {RegisterRule::Moved,
              static_cast<int32_t>(Holder - State.Regs.begin())};
    return {N == LRNumber ? RegisterRule::Lost : RegisterRule::Unchanged};
  }

  void update(const FrameState &State) {
    // Only a trap that paths with and without a frame share has no rule.
    std::optional<CFARule> CFA = ruleForCFA(State);
    if (!CFA)
      return setRule(LRNumber, {RegisterRule::Lost});
    setCFA(*CFA);
    for (int N = NumTracked; N--;)
      if (Analysis.saves(N))
        setRule(N, ruleFor(N, State));
  }

  void setCFA(CFARule New) {
    CFARule Old = std::exchange(CurrentCFA, New);
    bool SameBase = New.Base == Old.Base, SameOffset = New.Offset == Old.Offset;
    if (SameBase && SameOffset && New.Addend == Old.Addend)
      return;
    if (New.Addend || New.Offset < 0)
      emit(MCCFIInstruction::createEscape(nullptr, encode(New)));
    else if (Old.Addend || Old.Offset < 0 || (!SameBase && !SameOffset))
      emit(MCCFIInstruction::cfiDefCfa(nullptr, New.Base, New.Offset));
    else if (SameBase)
      emit(MCCFIInstruction::cfiDefCfaOffset(nullptr, New.Offset));
    else
      emit(MCCFIInstruction::createDefCfaRegister(nullptr, New.Base));
  }

  /// The offset is negative once a tailcc function has popped its arguments,
  /// and assemblers would emit that as unsigned.
  static std::string encode(CFARule Rule) {
    constexpr int DataAlignmentFactor = -4;
    std::string Bytes;
    raw_string_ostream OS(Bytes);
    if (!Rule.Addend) {
      OS << uint8_t{dwarf::DW_CFA_def_cfa_sf} << static_cast<char>(Rule.Base);
      encodeSLEB128(Rule.Offset / DataAlignmentFactor, OS);
      return Bytes;
    }
    OS << static_cast<char>(dwarf::DW_OP_breg0 + Rule.Base);
    encodeSLEB128(Rule.Offset, OS);
    OS << uint8_t{dwarf::DW_OP_deref} << uint8_t{dwarf::DW_OP_plus_uconst};
    encodeULEB128(*Rule.Addend, OS);
    return std::string{dwarf::DW_CFA_def_cfa_expression,
                       static_cast<char>(Bytes.size())} +
           Bytes;
  }

  void setRule(int N, RegisterRule New) {
    RegisterRule Old = std::exchange(Current[N], New);
    if (New.What == Old.What && New.Where == Old.Where)
      return;
    unsigned Reg = N < D8Number ? N : N - D8Number + DwarfD8;
    switch (New.What) {
    case RegisterRule::Unchanged:
      return emit(MCCFIInstruction::createRestore(nullptr, Reg));
    case RegisterRule::Saved:
      return emit(MCCFIInstruction::createOffset(nullptr, Reg, New.Where));
    case RegisterRule::Moved:
      return emit(MCCFIInstruction::createRegister(nullptr, Reg, New.Where));
    case RegisterRule::Lost:
      return emit(MCCFIInstruction::createUndefined(nullptr, Reg));
    }
  }

  void emit(const MCCFIInstruction &CFI) {
    BuildMI(*Block, Where, DebugLoc(), F.TII.get(TargetOpcode::CFI_INSTRUCTION))
        .addCFIIndex(F.MF.addFrameInst(CFI));
  }

  const Frame &F;
  const FrameAnalysis &Analysis;
  MachineBasicBlock *Block = nullptr;
  MachineBasicBlock::instr_iterator Where;
  CFARule CurrentCFA;
  std::array<RegisterRule, NumTracked> Current;
};
} // namespace

static SmallVector<MachineInstr *, 16> directivesOf(const Frame &F) {
  SmallVector<MachineInstr *, 16> Directives;
  for (MachineBasicBlock &MBB : F.MF)
    for (MachineInstr &MI : MBB.instrs())
      if (MI.isCFIInstruction())
        Directives.push_back(&MI);
  return Directives;
}

void arm::describeFrame(const Frame &F, const FrameAnalysis &Analysis) {
  SmallVector<MachineInstr *, 16> Old = directivesOf(F);
  Describer Out(F, Analysis);
  for (MachineBasicBlock &MBB : F.MF)
    Out.describe(MBB);
  for (MachineInstr *MI : Old)
    MI->eraseFromBundle();
}

void arm::removeNotes(const Frame &F) {
  for (MachineInstr *MI : directivesOf(F))
    if (Note::on(*MI).What != Note::None)
      MI->eraseFromBundle();
}

/// ARM's printer defines no flags of its own.
static constexpr uint8_t SetsFramePointer = MachineInstr::TAsmComments;

void arm::takeOverLinks(const Frame &F) {
  for (MachineBasicBlock &MBB : F.MF)
    for (MachineInstr &MI : MBB)
      if (MI.getFlag(MachineInstr::FrameSetup) &&
          MI.definesRegister(F.FP, nullptr)) {
        MI.clearFlag(MachineInstr::FrameSetup);
        MI.setAsmPrinterFlag(SetsFramePointer);
      }
}

namespace {
/// With debug information the printer would go on to ask for .debug_frame
/// alone, and GNU as rejects any later correction. The member that decides this
/// has no setter, but an explicit instantiation may name a private member.
AsmPrinter::CFISection &cfiSectionOf(AsmPrinter &Printer);

template <AsmPrinter::CFISection AsmPrinter::*Member> struct Expose {
  friend AsmPrinter::CFISection &cfiSectionOf(AsmPrinter &Printer) {
    return Printer.*Member;
  }
};
template struct Expose<&AsmPrinter::ModuleCFISection>;

class EHABICompanion : public AsmPrinterHandler {
public:
  EHABICompanion(AsmPrinter &Printer, const ISA &I) : Printer(Printer), I(I) {}

  void beginModule(Module *M) override {
    WasForced = Printer.TM.Options.ForceDwarfFrameSection;
    if (all_of(*M,
               [](const Function &F) { return framesOf(F) == Frames::Off; }))
      return;
    AsmPrinter::CFISection &Section = cfiSectionOf(Printer);
    Printer.OutStreamer->emitCFISections(
        /*EH=*/true, /*Debug=*/Section == AsmPrinter::CFISection::Debug,
        /*SFrame=*/false);
    Section = AsmPrinter::CFISection::EH;
    // Under EHABI, nothing else makes it emit a function's directives.
    Printer.TM.Options.ForceDwarfFrameSection = true;
  }

  void endModule() override {
    Printer.TM.Options.ForceDwarfFrameSection = WasForced;
  }

  void beginInstruction(const MachineInstr *MI) override {
    if (!(MI->getAsmPrinterFlags() & SetsFramePointer))
      return;
    static_cast<ARMTargetStreamer *>(Printer.OutStreamer->getTargetStreamer())
        ->emitSetFP(MI->getOperand(0).getReg(), I.SP,
                    MI->getOpcode() == I.ADDri ? MI->getOperand(2).getImm()
                                               : 0);
  }

  void beginFunction(const MachineFunction *) override {}
  void endFunction(const MachineFunction *) override {}

private:
  AsmPrinter &Printer;
  const ISA &I;
  bool WasForced = false;
};
} // namespace

void arm::attachUnwindInfo(AsmPrinter &Printer, const ISA &I) {
  if (Printer.MAI->getExceptionHandlingType() == ExceptionHandling::ARM)
    Printer.addAsmPrinterHandler(std::make_unique<EHABICompanion>(Printer, I));
}
