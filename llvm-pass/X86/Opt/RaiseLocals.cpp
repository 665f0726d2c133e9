// Moves the locals towards the record, to make room for saves below them.
#include "X86/Opt/Frame.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"

using namespace llvm;
using namespace fpchain::x86;

/// Null unless \p Use is the base of a memory reference that LLVM made.
static MachineOperand *displacementOf(MachineOperand &Use) {
  MachineInstr &MI = *Use.getParent();
  unsigned First = Use.getOperandNo();
  if (MI.isInlineAsm() || First + MemSegment >= MI.getNumExplicitOperands() ||
      !MI.getOperand(First + MemScale).isImm() ||
      !MI.getOperand(First + MemIndex).isReg())
    return nullptr;
  MachineOperand &Displacement = MI.getOperand(First + MemDisplacement);
  return Displacement.isImm() && isInt<31>(Displacement.getImm())
             ? &Displacement
             : nullptr;
}

static void raiseInDebugValue(MachineOperand &Use, int64_t Bytes) {
  MachineInstr &Value = *Use.getParent();
  if (!Value.isDebugValue())
    return;
  SmallVector<uint64_t> Add;
  DIExpression::appendOffset(Add, Bytes);
  Value.getDebugExpressionOp().setMetadata(DIExpression::appendOpsToArg(
      Value.getDebugExpression(), Add, Value.getDebugOperandIndex(&Use)));
}

size_t Frame::raiseLocals(size_t Slots) {
  MachineFrameInfo &MFI = MF.getFrameInfo();
  // Outgoing arguments must lie at rsp.
  if (!Slots || MFI.getMaxCallFrameSize())
    return 0;
  auto Locals = make_filter_range(seq(MFI.getObjectIndexEnd()), [&](int Index) {
    return !MFI.isDeadObjectIndex(Index);
  });
  if (Locals.empty())
    return Slots;

  // llvm.localescape has already published where they are.
  if (any_of(MF.front(), [](const MachineInstr &MI) {
        return MI.getOpcode() == TargetOpcode::LOCAL_ESCAPE;
      }))
    return 0;
  // A displacement may lie outside its object, so that one for an argument
  // could not be told from one for a local.
  for (int Index : seq(MFI.getObjectIndexBegin(), 0))
    if (!MFI.isSpillSlotObjectIndex(Index))
      return 0;
  for (int Index : Locals) {
    // A leaf's may reach into the red zone.
    if (MFI.getObjectOffset(Index) < -2 * SlotBytes - bytesBelowRecord())
      return 0;
    Slots = alignDown(Slots, divideCeil(MFI.getObjectAlign(Index).value(),
                                        uint64_t{SlotBytes}));
  }
  MachineRegisterInfo &MRI = MF.getRegInfo();
  if (!Slots || !MRI.reg_nodbg_empty(X86.lowHalfOf(X86.FP)) ||
      !all_of(MRI.reg_nodbg_operands(X86.FP), displacementOf))
    return 0;

  int64_t Bytes = SlotBytes * Slots;
  for (MachineOperand &Use : MRI.reg_operands(X86.FP)) {
    if (Use.isDebug())
      raiseInDebugValue(Use, Bytes);
    else if (MachineOperand *Displacement = displacementOf(Use))
      Displacement->setImm(Displacement->getImm() + Bytes);
  }
  for (int Index : Locals)
    MFI.setObjectOffset(Index, MFI.getObjectOffset(Index) + Bytes);
  return Slots;
}
