#include "X86/X86Frames.h"
#include "Diagnostics.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/MC/MCDwarf.h"

using namespace llvm;
using namespace fpchain;

void x86::alignForVectorSaves(MachineFunction &MF) {
  const Function &F = MF.getFunction();
  if (F.getCallingConv() == CallingConv::C &&
      !F.hasFnAttribute("no_caller_saved_registers"))
    return;
  const TargetRegisterInfo &TRI = *MF.getSubtarget().getRegisterInfo();
  BitVector Saved;
  MF.getSubtarget().getFrameLowering()->determineCalleeSaves(MF, Saved);
  for (unsigned Reg : Saved.set_bits())
    MF.getFrameInfo().ensureMaxAlignment(
        TRI.getSpillAlign(*TRI.getMinimalPhysRegClass(Reg)));
}

void x86::untagAsyncRecord(MachineFunction &MF, const ISA &I) {
  const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
  bool Untagged = false;
  for (MachineInstr &MI :
       make_early_inc_range(MF.getRegInfo().def_instructions(I.FP)))
    if ((MI.getFlag(MachineInstr::FrameSetup) ||
         MI.getFlag(MachineInstr::FrameDestroy)) &&
        is_contained({"BTS64ri8", "BTR64ri8"}, TII.getName(MI.getOpcode()))) {
      MI.eraseFromParent();
      Untagged = true;
    }
  if (Untagged)
    remark(MF.getFunction(), "AsyncRecord",
           "the saved frame pointer is not tagged, since walkers would stop");
}

bool x86::isRetpolineThunk(const Function &F) {
  return F.getName().starts_with("__llvm_retpoline_");
}

void x86::describeRetpolineThunk(MachineFunction &MF, const ISA &I) {
  if (MF.size() < 2)
    return;
  MachineBasicBlock &AfterCall = *MF.front().getNextNode();
  I.addCFI(AfterCall, AfterCall.begin(),
           MCCFIInstruction::cfiDefCfaOffset(nullptr, 2 * I.WordBytes));
}
