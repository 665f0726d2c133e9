// An indirect tail call may have its target in x9 to x15. In preserve_most and
// preserve_all, the epilogue restores those first.
#include "AArch64/ISA.h"
#include "Compat/Compat.h"

#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;
using namespace fpchain;

void compat::keepTailCallTargets(MachineFunction &MF, const aarch64::ISA &I) {
  CallingConv::ID Convention = MF.getFunction().getCallingConv();
  if (!inLLVM(21, 22) || (Convention != CallingConv::PreserveMost &&
                          Convention != CallingConv::PreserveAll))
    return;
  MachineRegisterInfo &MRI = MF.getRegInfo();
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB.terminators()) {
      if (!I.nameOf(MI).starts_with("TCRETURNri"))
        continue;
      Register InX17 = MRI.createVirtualRegister(
          registerClassNamed(*MRI.getTargetRegisterInfo(), "tcGPRx17"));
      I.build(MBB, MI, TargetOpcode::COPY).addDef(InX17).add(MI.getOperand(0));
      MI.getOperand(0).setReg(InX17);
      // Or a later pass would read the copy's source instead.
      MI.setDesc(
          I.TM.getMCInstrInfo()->get(opcodeNamed(I.TM, "TCRETURNrix17")));
    }
}
