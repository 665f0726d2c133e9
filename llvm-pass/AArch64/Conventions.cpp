// No convention passes a value in x29, but ghccc destroys it. LLVM also gives a
// ghccc function no prologue, and compiles its tail call as a `bl` that never
// comes back. Once there is a frame to pop, that has to be a real tail call.
#include "AArch64/Passes.h"
#include "Diagnostics.h"
#include "Names.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::aarch64;

/// Instruction selection forgets that a call was marked `tail`. An asm with
/// this text follows the call through it.
static constexpr StringLiteral TailCallMarker = "fpchain.tail.call";

/// Whether nothing is left to do after \p Call but to return its value.
static bool isInTailPosition(const CallInst &Call) {
  SmallPtrSet<const Value *, 4> Results = {&Call};
  SmallPtrSet<const BasicBlock *, 4> Seen;
  for (const Instruction *Next = Call.getNextNode();;) {
    if (const auto *Return = dyn_cast<ReturnInst>(Next))
      return !Return->getReturnValue() ||
             Results.contains(Return->getReturnValue());
    if (!Next->isTerminator()) {
      if (Next->mayHaveSideEffects() && !isa<LifetimeIntrinsic>(Next))
        return false;
      Next = Next->getNextNode();
      continue;
    }
    const BasicBlock *From = Next->getParent();
    const BasicBlock *To = From->getSingleSuccessor();
    if (!To || !isa<BranchInst>(Next) || !Seen.insert(To).second)
      return isa<UnreachableInst>(Next);
    for (const PHINode &Phi : To->phis())
      if (Results.contains(Phi.getIncomingValueForBlock(From)))
        Results.insert(&Phi);
    Next = &To->front();
  }
}

void aarch64::markGHCTailCalls(Function &F) {
  if (F.getCallingConv() != CallingConv::GHC)
    return;
  SmallVector<CallInst *> Calls;
  for (Instruction &Inst : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&Inst))
      if (Call->getCallingConv() == CallingConv::GHC && Call->isTailCall() &&
          isInTailPosition(*Call))
        Calls.push_back(Call);
  for (CallInst *Call : Calls) {
    BasicBlock &Block = *Call->getParent();
    for (BasicBlock *Successor : successors(&Block))
      Successor->removePredecessor(&Block, /*KeepOneInputPHIs=*/true);
    while (&Block.back() != Call) {
      Instruction &Last = Block.back();
      Last.replaceAllUsesWith(PoisonValue::get(Last.getType()));
      Last.eraseFromParent();
    }
    Call->setTailCallKind(CallInst::TCK_None);
    IRBuilder<> Builder(&Block);
    Builder.CreateCall(InlineAsm::get(
        FunctionType::get(Builder.getVoidTy(), false), TailCallMarker, "",
        /*hasSideEffects=*/true));
    Builder.CreateUnreachable();
  }
}

static void makeTailCall(MachineInstr &Marker, const ISA &I) {
  MachineBasicBlock &MBB = *Marker.getParent();
  MachineFunction &MF = *MBB.getParent();
  auto Earlier = make_range(Marker.getReverseIterator(), MBB.instr_rend());
  MachineInstr &Call =
      *find_if(Earlier, [](const MachineInstr &MI) { return MI.isCall(); });
  StringRef Name = I.nameOf(Call);
  if (Name != "BL" && Name != "BLR" && Name != "BLRNoIP") {
    refuse(Call, "makes a kind of ghccc tail call that cannot pop a frame");
    return Marker.eraseFromParent();
  }

  // The convention has no stack arguments, so its call frame is empty.
  const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
  find_if(Earlier, [&](const MachineInstr &MI) {
    return TII.isFrameSetup(MI);
  })->eraseFromParent();

  MachineOperand Callee = Call.getOperand(0);
  if (Callee.isReg()) {
    // x17 suits every combination of BTI and signed return addresses.
    MachineRegisterInfo &MRI = MF.getRegInfo();
    Register Address = MRI.createVirtualRegister(
        registerClassNamed(*MRI.getTargetRegisterInfo(), "tcGPRx17"));
    I.build(MBB, Call, TargetOpcode::COPY).addDef(Address).add(Callee);
    Callee = MachineOperand::CreateReg(Address, /*isDef=*/false);
  }
  MachineInstrBuilder Jump =
      I.build(
           MBB, Call,
           opcodeNamed(I.TM, Callee.isReg() ? "TCRETURNrix17" : "TCRETURNdi"))
          .add(Callee)
          .addImm(0);
  for (const MachineOperand &MO : drop_begin(Call.operands()))
    if (MO.isRegMask() || (MO.isReg() && MO.isUse() && MO.getReg() != I.SP))
      Jump.add(MO);
  Jump->setCFIType(MF, Call.getCFIType());
  if (Call.shouldUpdateAdditionalCallInfo())
    MF.moveAdditionalCallInfo(&Call, Jump);
  MBB.erase(Call, MBB.end());
}

void aarch64::lowerGHCCalls(MachineFunction &MF, const ISA &I) {
  SmallVector<MachineInstr *> Markers;
  unsigned Returning = 0;
  bool Preserved = false;
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB) {
      if (MI.isCall()) {
        Preserved |= preserveAcross(MI, I.FP);
        Returning += !MI.isReturn();
      } else if (MI.isInlineAsm() &&
                 MI.getOperand(0).getSymbolName() == TailCallMarker) {
        Markers.push_back(&MI);
      } else {
        Returning += MI.isStackAligningInlineAsm();
      }
    }
  if (Preserved)
    remark(MF.getFunction(), "Convention",
           "x29 survives calls whose convention would destroy it");
  if (Markers.empty())
    return;
  for (MachineInstr *Marker : Markers)
    makeTailCall(*Marker, I);
  MF.getFrameInfo().setHasTailCall();
  MF.getFrameInfo().setHasCalls(Returning > Markers.size());
}
