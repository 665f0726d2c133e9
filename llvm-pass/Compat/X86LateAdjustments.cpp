// The register allocator may put instructions between the push of an argument
// and the directive that describes it. On i386 the CFI writer cannot mend that,
// as it loses sight of esp at any call.
#include "Compat/Compat.h"
#include "Frame/Analysis.h"
#include "X86/ISA.h"

using namespace llvm;
using namespace fpchain;

void compat::hoistAdjustments(MachineFunction &MF, const x86::ISA &I) {
  if (!inLLVM(21, 22) || I.Is64Bit)
    return;
  for (MachineBasicBlock &MBB : MF) {
    MachineInstr *Undescribed = nullptr;
    for (MachineInstr &MI : make_early_inc_range(MBB)) {
      const MCCFIInstruction *CFI = directiveOf(MI);
      if (Undescribed && CFI &&
          CFI->getOperation() == MCCFIInstruction::OpAdjustCfaOffset)
        MBB.insertAfter(Undescribed, MI.removeFromParent());
      if (CFI || MI.definesRegister(I.SP, /*TRI=*/nullptr))
        Undescribed = CFI ? nullptr : &MI;
    }
  }
}
