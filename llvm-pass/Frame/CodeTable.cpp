#include "Frame/CodeTable.h"
#include "InlineAsm.h"
#include "Policy.h"

#include "llvm/BinaryFormat/ELF.h"
#include "llvm/CodeGen/AsmPrinter.h"
#include "llvm/CodeGen/AsmPrinterHandler.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCSectionELF.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace fpchain;

namespace {
class CodeTableWriter : public AsmPrinterHandler {
public:
  CodeTableWriter(AsmPrinter &Printer, const fpchain::Target &T)
      : Printer(Printer), T(T) {}

  void beginModule(Module *Current) override {
    M = Current;
    Tables.clear();
  }
  void beginFunction(const MachineFunction *) override {}
  void endFunction(const MachineFunction *) override {}

  // A function that is not split counts as one section.
  void beginBasicBlockSection(const MachineBasicBlock &MBB) override;
  void endBasicBlockSection(const MachineBasicBlock &MBB) override;

  void endModule() override { emitSymbols(); }

private:
  MCStreamer &out() const { return *Printer.OutStreamer; }
  MCSymbol *emitLabel();
  void emitOffsetTo(const MCSymbol *Symbol);
  void emitNote();
  void emitSymbols();
  void emitSymbol(const GlobalValue &Symbol, fpchain_symbol_role Role,
                  CallingConv::ID Convention);
  bool isReferencedAsChanged(const Function &Declaration) const;

  AsmPrinter &Printer;
  const fpchain::Target &T;
  const Module *M = nullptr;
  MCSymbol *Start = nullptr;
  DenseMap<const MCSection *, MCSection *> Tables; // by section of code
};
} // namespace

MCSymbol *CodeTableWriter::emitLabel() {
  // Named, because sections are told apart by the name that they link to.
  MCSymbol *Label = Printer.OutContext.createNamedTempSymbol("fpchain");
  out().emitLabel(Label);
  return Label;
}

void CodeTableWriter::emitOffsetTo(const MCSymbol *Symbol) {
  MCContext &Context = Printer.OutContext;
  out().emitValue(MCBinaryExpr::createSub(
                      MCSymbolRefExpr::create(Symbol, Context),
                      MCSymbolRefExpr::create(emitLabel(), Context), Context),
                  4);
}

void CodeTableWriter::beginBasicBlockSection(const MachineBasicBlock &MBB) {
  const Function &F = MBB.getParent()->getFunction();
  // The large code model may put code beyond the reach of 32 bits.
  bool Listed = framesOf(F) != Frames::Off &&
                !F.hasFnAttribute(Attribute::Naked) &&
                T.TM.getCodeModel() != CodeModel::Large;
  Start = Listed ? emitLabel() : nullptr;
}

void CodeTableWriter::endBasicBlockSection(const MachineBasicBlock &MBB) {
  if (!Start)
    return;
  MCSymbol *End = emitLabel();
  const auto &Code =
      *static_cast<MCSectionELF *>(out().getCurrentSectionOnly());
  out().pushSection();
  if (Tables.empty())
    emitNote();
  MCSection *&Table = Tables[&Code];
  if (!Table)
    Table = Printer.OutContext.getELFSection(
        FPCHAIN_CODE_SECTION, ELF::SHT_PROGBITS,
        ELF::SHF_ALLOC | ELF::SHF_LINK_ORDER |
            (Code.getFlags() & ELF::SHF_GROUP),
        0, Code.getGroup(), Code.isComdat(), MCSection::NonUniqueID,
        static_cast<const MCSymbolELF *>(Start));

  const Function &F = MBB.getParent()->getFunction();
  out().switchSection(Table);
  out().emitValueToAlignment(Align(alignof(fpchain_code)));
  emitOffsetTo(Start);
  Printer.emitLabelDifference(End, Start, 4);
  out().emitInt8(FPCHAIN_ABI_VERSION);
  out().emitInt8(static_cast<uint8_t>(framesOf(F)));
  out().emitInt8(T.layout(&F));
  out().emitInt8(
      (T.changesConventionOf(F) ? FPCHAIN_CODE_CHANGED_CONVENTION : 0) |
      (F.hasFnAttribute(BorrowsAttribute) ? FPCHAIN_CODE_ASM_CLOBBER : 0));
  out().popSection();
  Start = nullptr;
}

/// One group holds the note and, in this order, an empty section before the
/// table, an empty piece of it and an empty section after it. Linkers place
/// sections that no script names in the order in which they meet them, and keep
/// or drop a group as a whole. The table's own pieces must come later.
void CodeTableWriter::emitNote() {
  auto Enter = [&](StringRef Name, unsigned Type, unsigned Flags,
                   unsigned UniqueID = MCSection::NonUniqueID) {
    out().switchSection(Printer.OutContext.getELFSection(
        Name, Type, Flags | ELF::SHF_ALLOC | ELF::SHF_GROUP, 0, "fpchain.v1",
        /*IsComdat=*/true, UniqueID, nullptr));
    out().emitValueToAlignment(Align(4));
  };
  Enter(FPCHAIN_BEGIN_SECTION, ELF::SHT_PROGBITS, 0);
  MCSymbol *Begin = emitLabel();
  Enter(FPCHAIN_CODE_SECTION, ELF::SHT_PROGBITS, 0, 0);
  Enter(FPCHAIN_END_SECTION, ELF::SHT_PROGBITS, 0);
  MCSymbol *End = emitLabel();

  Enter(FPCHAIN_NOTE_SECTION, ELF::SHT_NOTE, ELF::SHF_GNU_RETAIN);
  out().emitInt32(sizeof FPCHAIN_NOTE_NAME);
  out().emitInt32(sizeof(fpchain_note));
  out().emitInt32(FPCHAIN_ABI_VERSION);
  out().emitBytes({FPCHAIN_NOTE_NAME, sizeof FPCHAIN_NOTE_NAME});
  emitOffsetTo(Begin);
  emitOffsetTo(End);
}

void CodeTableWriter::emitSymbol(const GlobalValue &Symbol,
                                 fpchain_symbol_role Role,
                                 CallingConv::ID Convention) {
  out().pushSection();
  out().switchSection(Printer.OutContext.getELFSection(
      FPCHAIN_SYMBOLS_SECTION, ELF::SHT_PROGBITS,
      ELF::SHF_ALLOC | ELF::SHF_GNU_RETAIN));
  out().emitInt8(FPCHAIN_ABI_VERSION);
  out().emitInt8(Role);
  out().emitInt8(Convention & 0xff);
  out().emitInt8(Convention >> 8);
  out().emitBytes(Printer.getSymbol(&Symbol)->getName());
  out().emitInt8(0);
  out().popSection();
}

bool CodeTableWriter::isReferencedAsChanged(const Function &Declaration) const {
  return any_of(Declaration.uses(), [&](const Use &U) {
    const auto *I = dyn_cast<Instruction>(U.getUser());
    if ((I ? framesOf(*I->getFunction()) : defaultFrames()) == Frames::Off)
      return false;
    const auto *Call = dyn_cast_or_null<CallBase>(I);
    return Call && Call->isCallee(&U) ? T.changesConventionOf(*Call)
                                      : T.changesConventionOf(Declaration);
  });
}

void CodeTableWriter::emitSymbols() {
  for (const GlobalValue &Symbol :
       concat<const GlobalValue>(*M, M->aliases())) {
    const auto *F = dyn_cast_or_null<Function>(Symbol.getAliaseeObject());
    if (!F || F->isIntrinsic() || Symbol.hasLocalLinkage())
      continue;
    if (F->isDeclarationForLinker()) {
      if (isReferencedAsChanged(*F))
        emitSymbol(Symbol, FPCHAIN_SYMBOL_REFERENCED, F->getCallingConv());
    } else if (T.changesConventionOf(*F) && framesOf(*F) != Frames::Off) {
      emitSymbol(Symbol, FPCHAIN_SYMBOL_DEFINED, F->getCallingConv());
    }
  }
  // GHC declares other modules' functions as data, and calls them.
  for (const GlobalVariable &Symbol : M->globals())
    for (const Use &U : Symbol.uses())
      if (const auto *Call = dyn_cast<CallBase>(U.getUser());
          Call && Call->isCallee(&U) && Symbol.isDeclaration() &&
          framesOf(*Call->getFunction()) != Frames::Off &&
          T.changesConventionOf(*Call)) {
        emitSymbol(Symbol, FPCHAIN_SYMBOL_REFERENCED, Call->getCallingConv());
        break;
      }
}

void fpchain::emitCodeTable(AsmPrinter &Printer, const Target &T) {
  if (T.TM.getTargetTriple().isOSBinFormatELF())
    Printer.addAsmPrinterHandler(std::make_unique<CodeTableWriter>(Printer, T));
}
