// LLVM gives ARM code EHABI tables, which hold only at calls, and emits
// directives only for a .debug_frame. This has it make an .eh_frame of them.
// Exceptions go on using EHABI.
#include "ARM/ISA.h"
#include "Compat/Compat.h"

#include "llvm/CodeGen/AsmPrinter.h"
#include "llvm/CodeGen/AsmPrinterHandler.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCStreamer.h"

using namespace llvm;
using namespace fpchain;

/// ARM's printer defines no flags of its own.
static constexpr uint8_t SetsFramePointer = MachineInstr::TAsmComments;

/// The printer derives .setfp only for LLVM's own frame register. This takes
/// the links of a swapped function away from it.
void compat::takeOverLinks(const arm::Frame &F) {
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
  EHABICompanion(AsmPrinter &Printer, const arm::ISA &I)
      : Printer(Printer), I(I) {}

  void beginModule(Module *M) override {
    WasForced = Printer.TM.Options.ForceDwarfFrameSection;
    if (all_of(*M,
               [](const Function &F) { return framesOf(F) == Frames::Off; }))
      return;
    AsmPrinter::CFISection &Section = cfiSectionOf(Printer);
    compat::emitCFISections(*Printer.OutStreamer, /*EH=*/true,
                            /*Debug=*/Section == AsmPrinter::CFISection::Debug);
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
  const arm::ISA &I;
  bool WasForced = false;
};
} // namespace

void compat::addEHFrame(AsmPrinter &Printer, const arm::ISA &I) {
  if (inLLVM(21, 22) &&
      Printer.MAI->getExceptionHandlingType() == ExceptionHandling::ARM)
    Printer.addAsmPrinterHandler(std::make_unique<EHABICompanion>(Printer, I));
}
