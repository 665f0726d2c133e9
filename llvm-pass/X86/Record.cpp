// Puts the return address beside the record where LLVM would not, and keeps
// the saved frame pointer plain.
//
// A function that tail-calls with more stack arguments than it received makes
// room for them above its record. The last word of that room gets a copy of the
// return address:
//
//   return address | room ... | copy | caller's fp <- fp
//
// Outgoing arguments never reach the copy, since their own return address lies
// at or above it. An interrupt handler's padding is used in the same way.
#include "Diagnostics.h"
#include "Frame/Analysis.h"
#include "Policy.h"
#include "X86/Passes.h"

#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/IR/Function.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::x86;

/// How far a tail call moves the return address, in bytes.
static int64_t stackAdjustmentOf(const MachineInstr &TailCall) {
  unsigned Explicit = TailCall.getDesc().getNumOperands();
  const MachineOperand &Last = TailCall.getOperand(Explicit ? Explicit - 1 : 0);
  return Last.isImm() ? Last.getImm() : 0;
}

/// The copy needs a record to lie beside, on every path: stock shrink-wrapping
/// lets a tail call give back room that it never took.
void x86::linkForTailCalls(MachineFunction &MF) {
  for (const MachineBasicBlock &MBB : MF)
    if (MBB.isReturnBlock() && MBB.back().isCall() &&
        stackAdjustmentOf(MBB.back()) != 0)
      strengthen(MF.getFunction(), Frames::All,
                 "a tail call moves its return address");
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

/// Swift sets bit 60 of the saved frame pointer, which ends a plain walk.
void x86::untagAsyncRecord(MachineFunction &MF, const ISA &I) {
  bool Untagged = false;
  for (MachineInstr &MI :
       make_early_inc_range(MF.getRegInfo().def_instructions(I.FP)))
    if ((MI.getFlag(MachineInstr::FrameSetup) ||
         MI.getFlag(MachineInstr::FrameDestroy)) &&
        is_contained({"BTS64ri8", "BTR64ri8"}, I.nameOf(MI))) {
      MI.eraseFromParent();
      Untagged = true;
    }
  if (Untagged)
    remark(MF.getFunction(), "AsyncRecord",
           "the saved frame pointer is not tagged, since walkers would stop");
}

/// A retpoline thunk cannot have a record, but a walker can be told about the
/// address that it pushes.
void x86::describeRetpolineThunk(MachineFunction &MF, const ISA &I) {
  if (!MF.getName().starts_with("__llvm_retpoline_") || MF.size() < 2)
    return;
  MF.getFunction().setUWTableKind(UWTableKind::Async);
  MachineBasicBlock &AfterCall = *MF.front().getNextNode();
  addCFI(AfterCall, AfterCall.begin(),
         MCCFIInstruction::cfiDefCfaOffset(nullptr, 2 * I.WordBytes));
}
