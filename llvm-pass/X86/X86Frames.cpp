#include "X86/X86Frames.h"
#include "Diagnostics.h"
#include "Policy.h"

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

void x86::PoppingCalls::collect(MachineFunction &MF) {
  Calls.clear();
  if (framesOf(MF.getFunction()) != Frames::Reserve)
    return;
  unsigned EndsCall =
      MF.getSubtarget().getInstrInfo()->getCallFrameDestroyOpcode();
  for (MachineBasicBlock &MBB : MF) {
    MachineInstr *Call = nullptr;
    for (MachineInstr &MI : MBB)
      if (MI.isCall())
        Call = &MI;
      else if (Call && MI.getOpcode() == EndsCall && MI.getOperand(1).getImm())
        Calls.emplace_back(Call, MI.getOperand(1).getImm());
  }
}

void x86::PoppingCalls::describe(MachineFunction &MF, const ISA &I) {
  const TargetFrameLowering &TFL = *MF.getSubtarget().getFrameLowering();
  if (Calls.empty() || TFL.hasFP(MF) || !TFL.hasReservedCallFrame(MF))
    return;
  for (auto [Call, Bytes] : Calls) {
    MachineBasicBlock &MBB = *Call->getParent();
    auto Next = std::next(MachineBasicBlock::iterator(Call));
    I.addCFI(MBB, Next,
             MCCFIInstruction::createAdjustCfaOffset(nullptr, -Bytes));
    // An epilogue may have absorbed the adjustment, and states its own offset.
    if (Next != MBB.end() && !Next->getFlag(MachineInstr::FrameDestroy) &&
        (Next->getOpcode() == I.SubImmediate || Next->getOpcode() == I.Lea) &&
        Next->getOperand(0).getReg() == I.SP)
      I.addCFI(MBB, std::next(Next),
               MCCFIInstruction::createAdjustCfaOffset(nullptr, Bytes));
  }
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

void x86::mendAsyncEpilogues(MachineFunction &MF, const ISA &I) {
  for (MachineInstr &Pop : MF.getRegInfo().def_instructions(I.FP)) {
    MachineInstr *Add = Pop.getPrevNode();
    if (!I.isPopOf(Pop, I.FP) || !Add || Add->getOpcode() != I.AddImmediate)
      continue;
    MachineInstr *Reset = Add->getPrevNode();
    if (!Reset || Reset->getOpcode() != I.Lea ||
        Reset->getOperand(0).getReg() != I.SP ||
        Add->getOperand(0).getReg() != I.SP)
      continue;
    if (std::optional<int64_t> Offset = displacementFrom(*Reset, 1, I.FP))
      Add->getOperand(2).setImm(-*Offset);
  }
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
