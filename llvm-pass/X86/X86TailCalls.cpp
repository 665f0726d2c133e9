#include "X86/X86TailCalls.h"
#include "Diagnostics.h"
#include "Policy.h"
#include "Prepare.h"
#include "Target.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/MC/MCDwarf.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::x86;

static constexpr StringLiteral WasMustTail = "fpchain-musttail";

void x86::mendMustTailCalls(Function &F, const ISA &I) {
  auto HasMustTail = [](const BasicBlock &BB) {
    return BB.getTerminatingMustTailCall() != nullptr;
  };
  if (!guaranteesTailCalls(F.getCallingConv(), I.TM) || F.isVarArg() ||
      none_of(F, HasMustTail))
    return;
  // The attribute spares musttail calls only, so it is applied here.
  bool Disabled = F.getFnAttribute("disable-tail-calls").getValueAsBool();
  F.removeFnAttr("disable-tail-calls");
  for (Instruction &Inst : instructions(F)) {
    auto *Call = dyn_cast<CallInst>(&Inst);
    if (Call && Call->isMustTailCall()) {
      Call->setTailCallKind(CallInst::TCK_Tail);
      Call->addFnAttr(Attribute::get(F.getContext(), WasMustTail));
    } else if (Call && Disabled) {
      Call->setTailCallKind(CallInst::TCK_NoTail);
    }
  }
}

/// How far a tail call moves the return address, in bytes.
static int64_t stackAdjustmentOf(const MachineInstr &TailCall) {
  unsigned Explicit = TailCall.getDesc().getNumOperands();
  const MachineOperand &Last = TailCall.getOperand(Explicit ? Explicit - 1 : 0);
  return Last.isImm() ? Last.getImm() : 0;
}

/// LLVM 22's callers round the stack arguments up to the alignment of the
/// widest one, and its callees do not. Where the sums differ, a return pops too
/// little.
static bool popsWhatCallersPush(const MachineFunction &MF, const ISA &I) {
  auto IsWide = [&](const Argument &A, uint64_t Bytes) {
    Type *T = A.getType();
    return (T->isVectorTy() || T->isFP128Ty() || T->isDoubleTy()) &&
           MF.getDataLayout().getTypeStoreSize(T) >= Bytes;
  };
  // The incoming arguments are the first fixed objects, in rising order.
  const MachineFrameInfo &MFI = MF.getFrameInfo();
  int64_t End = 0, Widest = I.WordBytes;
  for (int Index = -1;
       Index >= MFI.getObjectIndexBegin() && MFI.getObjectOffset(Index) >= End;
       --Index) {
    int64_t Bytes = MFI.getObjectSize(Index);
    End = alignTo(MFI.getObjectOffset(Index) + Bytes, I.WordBytes);
    if (isPowerOf2_64(Bytes) && !MFI.isAliasedObjectIndex(Index) &&
        any_of(MF.getFunction().args(),
               [&](const Argument &A) { return IsWide(A, Bytes); }))
      Widest = std::max(Widest, Bytes);
  }
  Align Stack = MF.getSubtarget().getFrameLowering()->getStackAlign();
  return alignTo(End + I.WordBytes, Stack) ==
         alignTo(alignTo(End, Widest) + I.WordBytes, Stack);
}

void x86::checkTailCalls(MachineFunction &MF, const ISA &I) {
  Function &F = MF.getFunction();
  if (!guaranteesTailCalls(F.getCallingConv(), I.TM))
    return;
  if (!popsWhatCallersPush(MF, I))
    refuse(F, "has stack arguments whose size LLVM 22's callers and callees "
              "compute differently; put its vector and floating-point "
              "arguments last");
  for (const MachineBasicBlock &MBB : MF) {
    if (!MBB.isReturnBlock())
      continue;
    const MachineInstr &Exit = MBB.back();
    if (Exit.isCall()) {
      // The copy needs a record to lie beside, on every path: stock
      // shrink-wrapping lets a tail call give back room that it never took.
      if (stackAdjustmentOf(Exit) != 0)
        strengthen(F, Frames::All, "a tail call moves its return address");
    } else if (const BasicBlock *BB = MBB.getBasicBlock()) {
      for (const Instruction &Inst : *BB)
        if (const auto *Call = dyn_cast<CallInst>(&Inst);
            Call && Call->hasFnAttr(WasMustTail))
          refuse(F, Call->getDebugLoc(),
                 "has a musttail call that LLVM 22 cannot lower correctly");
    }
  }
}

void x86::keepArgumentsOnUnwind(MachineFunction &MF) {
  if (!MF.getFunction().hasFnAttribute(PadsRestoreAttribute))
    return;
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : make_early_inc_range(MBB))
      if (MI.isCFIInstruction() &&
          MF.getFrameInstructions()[MI.getOperand(0).getCFIIndex()]
                  .getOperation() == MCCFIInstruction::OpGnuArgsSize)
        MI.eraseFromParent();
}

bool x86::receivesErrorCode(const Function &F) {
  return F.getCallingConv() == CallingConv::X86_INTR && F.arg_size() == 2;
}

/// The instruction just before the prologue pushes the frame register.
static MachineInstr *beforeRecord(MachineFunction &MF, const ISA &I) {
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB)
      if (MI.getFlag(MachineInstr::FrameSetup) && I.isPushOf(MI, I.FP)) {
        MachineInstr *Before = MI.getPrevNode();
        return Before && Before->getFlag(MachineInstr::FrameSetup) ? Before
                                                                   : nullptr;
      }
  return nullptr;
}

void x86::copyReturnAddress(MachineFunction &MF, const ISA &I) {
  const Function &F = MF.getFunction();
  if (!guaranteesTailCalls(F.getCallingConv(), I.TM) && !receivesErrorCode(F))
    return;
  MachineInstr *Room = beforeRecord(MF, I);
  if (!Room)
    return;
  MachineBasicBlock &MBB = *Room->getParent();
  auto Record = std::next(Room->getIterator());
  int64_t Distance = 0; // from the stack pointer to the return address
  if (Room->getOpcode() == I.SubImmediate) {
    Distance = Room->getOperand(2).getImm() - I.WordBytes;
    Room->getOperand(2).setImm(Distance);
  } else if (Room->getOpcode() == I.Lea) {
    MachineOperand &Displacement = Room->getOperand(1 + MemDisplacement);
    Distance = -Displacement.getImm() - I.WordBytes;
    Displacement.setImm(-Distance);
  } else if (Room->getOpcode() != I.Push) {
    return;
  }
  if (Distance == 0)
    Room->eraseFromParent();
  if (receivesErrorCode(F))
    Distance += I.WordBytes;
  addAddress(I.build(MBB, Record, I.PushMemory), I.SP, Distance)
      .setMIFlag(MachineInstr::FrameSetup)
      ->setDebugLoc({});
  remark(F, "ReturnAddress",
         "the return address is copied, so that it lies beside the record");
}
