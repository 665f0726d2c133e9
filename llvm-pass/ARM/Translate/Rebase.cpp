// An apcs frame pointer lies 12 bytes above the one from which LLVM computed
// its offsets, so whatever reads that one must be told.
//
// The common instructions take the difference in their own offset. Any other,
// and any whose offset would go out of range, reads LLVM's pointer from a
// scratch register: no instruction is left out for being unknown.
#include "ARM/Passes.h"
#include "Diagnostics.h"

#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::arm;

/// How the operands after the base register hold an offset.
enum class Rebaser::Encoding : uint8_t {
  Rotated,    ///< eight bits anywhere; the opcode gives the sign
  Plain12,    ///< twelve bits; the opcode gives the sign
  Signed12,   ///< -4095 to 4095
  Thumb2,     ///< -255 to 4095, with an opcode for each sign
  Thumb2Pair, ///< -1020 to 1020
  Mode3,      ///< an index register, then a sign bit above a count of bytes
  Mode5       ///< a sign bit above a count of words
};

Rebaser::Rebaser(const ISA &I) {
  auto Add = [&](Encoding How, unsigned Base, StringRef Up, StringRef Down) {
    Form Both{How, Base, I.named(Up), I.named(Down)};
    Forms.try_emplace(Both.Up, Both);
    Forms.try_emplace(Both.Down, Both);
  };
  Add(Encoding::Rotated, 1, "ADDri", "SUBri");
  Add(Encoding::Rotated, 1, "t2ADDri", "t2SUBri");
  Add(Encoding::Plain12, 1, "t2ADDri12", "t2SUBri12");
  for (StringRef Name : {"LDRi12", "STRi12", "LDRBi12", "STRBi12"})
    Add(Encoding::Signed12, 1, Name, Name);
  for (std::string Name : {"t2LDR", "t2LDRB", "t2LDRH", "t2LDRSB", "t2LDRSH",
                           "t2STR", "t2STRB", "t2STRH"})
    Add(Encoding::Thumb2, 1, Name + "i12", Name + "i8");
  for (StringRef Name : {"t2LDRDi8", "t2STRDi8"})
    Add(Encoding::Thumb2Pair, 2, Name, Name);
  for (StringRef Name : {"LDRH", "LDRSB", "LDRSH", "STRH"})
    Add(Encoding::Mode3, 1, Name, Name);
  for (StringRef Name : {"LDRD", "STRD"})
    Add(Encoding::Mode3, 2, Name, Name);
  for (StringRef Name : {"VLDRS", "VLDRD", "VSTRS", "VSTRD"})
    Add(Encoding::Mode5, 1, Name, Name);
}

static bool isFramePointerUse(const Frame &F, const MachineOperand &MO) {
  return MO.isReg() && MO.isUse() && !MO.isImplicit() &&
         MO.getReg() == F.StockFP;
}

/// Whether both ARM and Thumb-2 can encode it as a modified immediate.
static bool fitsRotated(uint64_t Value) {
  return Value == 0 || (Value >> (countr_zero(Value) & ~1)) <= 255;
}

bool Rebaser::adjustOffset(const Frame &F, MachineInstr &MI) const {
  auto Found = Forms.find(MI.getOpcode());
  if (Found == Forms.end())
    return false;
  auto [How, Base, Up, Down] = Found->second;
  for (const MachineOperand &MO : MI.operands())
    if (isFramePointerUse(F, MO) && MO.getOperandNo() != Base)
      return false;
  MachineOperand &Field = MI.getOperand(Base + 1 + (How == Encoding::Mode3));
  if (!Field.isImm() || MI.definesRegister(F.I.CPSR, nullptr) ||
      (How == Encoding::Mode3 && MI.getOperand(Base + 1).getReg()))
    return false;

  constexpr int64_t SignBit = 256;
  bool IsSum = How == Encoding::Rotated || How == Encoding::Plain12;
  bool HasSignBit = How == Encoding::Mode3 || How == Encoding::Mode5;
  int64_t Unit = How == Encoding::Mode5 ? 4 : 1;
  int64_t Offset = Field.getImm();
  if (HasSignBit)
    Offset = Offset % SignBit * (Offset & SignBit ? -Unit : Unit);
  else if (IsSum && MI.getOpcode() == Down)
    Offset = -Offset;
  Offset -= F.bias();

  int64_t Distance = std::abs(Offset);
  bool Fits = Distance <= 4095;
  if (How == Encoding::Rotated)
    Fits = isInt<31>(Distance) && fitsRotated(Distance);
  else if (HasSignBit || (How == Encoding::Thumb2 && Offset < 0))
    Fits = Distance <= 255 * Unit;
  else if (How == Encoding::Thumb2Pair)
    Fits = Distance <= 1020;

  if (!Fits) {
    // The first step of a long address can start from its own result.
    Register Result = MI.getOperand(0).getReg();
    if (!IsSum || Result == F.I.SP || conditionOf(MI) != Always)
      return false;
    Emitter::before(F, MI).add(Result, F.FP, -F.bias());
    MI.getOperand(Base).setReg(Result);
    return true;
  }
  MI.setDesc(F.TII.get(Offset < 0 ? Down : Up));
  if (HasSignBit)
    Field.setImm(Distance / Unit + (Offset < 0 ? SignBit : 0));
  else
    Field.setImm(IsSum ? Distance : Offset);
  return true;
}

static bool replaceMove(const Frame &F, MachineInstr &MI) {
  const ISA &I = F.I;
  if (!MI.isCopy() && MI.getOpcode() != I.MOVr && MI.getOpcode() != I.tMOVr)
    return false;
  Register To = MI.getOperand(0).getReg();
  if (I.numberOf(To) < 0 || conditionOf(MI) != Always ||
      any_of(MI.operands(),
             [](const MachineOperand &MO) {
               return MO.isReg() && MO.isImplicit();
             }) ||
      MI.definesRegister(I.CPSR, nullptr) ||
      (To == I.SP && F.Set != InstructionSet::ARM))
    return false;
  Emitter::before(F, MI).flagged(MI.getFlags()).add(To, F.FP, -F.bias());
  MI.eraseFromParent();
  return true;
}

static void readFromScratch(const Frame &F, MachineInstr &MI) {
  const ISA &I = F.I;
  const MachineRegisterInfo &MRI = F.MF.getRegInfo();
  SmallVector<MCRegister, 8> Candidates = {I.IP, I.LR};
  append_range(Candidates, ArrayRef(I.R).take_front(11));
  erase_if(Candidates, [&](MCRegister Reg) {
    return MRI.isReserved(Reg) || MI.readsRegister(Reg, &F.TRI) ||
           MI.definesRegister(Reg, &F.TRI);
  });
  LiveRegUnits Live = F.liveBefore(MI);
  // Saved or not, the callee-saved registers are left to the last resort.
  auto *Free = find_if(Candidates, [&](MCRegister Reg) {
    int N = I.numberOf(Reg);
    return (N < 4 || N > 11) && Live.available(Reg);
  });
  bool MustSave = Free == Candidates.end();
  if (MustSave &&
      (Candidates.empty() || MI.isTerminator() || MI.isCall() ||
       MI.readsRegister(I.SP, &F.TRI) || MI.definesRegister(I.SP, &F.TRI)))
    return refuse(MI, "has no register left in which to pass its frame "
                      "address; use --arm-record=aapcs");

  Register Scratch = MustSave ? Candidates.front() : *Free;
  MustSave &= !Live.available(Scratch);
  Emitter Before = Emitter::before(F, MI);
  if (MustSave) {
    Before.push(Scratch);
    Emitter::after(F, MI).pop(Scratch);
  }
  Before.add(Scratch, F.FP, -F.bias());
  for (MachineOperand &MO : MI.operands())
    if (isFramePointerUse(F, MO))
      MO.setReg(Scratch);
}

static void rebaseDebugValue(const Frame &F, MachineInstr &MI) {
  SmallVector<uint64_t, 3> Subtract;
  DIExpression::appendOffset(Subtract, -F.bias());
  const DIExpression *Expr = MI.getDebugExpression();
  // A plain register location turns into a computed value.
  bool Computed = !MI.isIndirectDebugValue() && !Expr->isComplex();
  for (const MachineOperand &MO : MI.getDebugOperandsForReg(F.StockFP))
    Expr = DIExpression::appendOpsToArg(Expr, Subtract,
                                        MI.getDebugOperandIndex(&MO), Computed);
  MI.getDebugExpressionOp().setMetadata(Expr);
}

/// The printer asks LLVM's frame lowering where these variables are. An address
/// that the expression pushes on top of that answer takes its place.
static void rebaseStackVariables(const Frame &F) {
  const TargetFrameLowering &TFL = *F.MF.getSubtarget().getFrameLowering();
  for (MachineFunction::VariableDbgInfo &Var : F.MF.getVariableDbgInfo()) {
    if (!Var.Var || !Var.inStackSlot() ||
        F.MF.getFrameInfo().isDeadObjectIndex(Var.getStackSlot()))
      continue;
    Register Base;
    int64_t Offset =
        TFL.getFrameIndexReference(F.MF, Var.getStackSlot(), Base).getFixed();
    if (Base != F.StockFP)
      continue;
    SmallVector<uint64_t, 8> Ops;
    if (F.isSwapped())
      Ops = {uint64_t{dwarf::DW_OP_breg0} + F.Record.dwarf_register,
             static_cast<uint64_t>(Offset)};
    DIExpression::appendOffset(Ops, -F.bias());
    append_range(Ops, Var.Expr->getElements());
    Var.Expr = DIExpression::get(Var.Expr->getContext(), Ops);
  }
}

/// Later passes would ask the same of a spill slot, and track variables to the
/// wrong address. To them this becomes an access to unknown memory.
static void forgetSpillSlot(const Frame &F, MachineInstr &MI) {
  if (!MI.hasOneMemOperand())
    return;
  const MachineMemOperand *Access = MI.memoperands().front();
  const auto *Slot =
      dyn_cast_or_null<FixedStackPseudoSourceValue>(Access->getPseudoValue());
  if (Slot && F.MF.getFrameInfo().isSpillSlotObjectIndex(Slot->getFrameIndex()))
    MI.setMemRefs(F.MF, F.MF.getMachineMemOperand(
                            MachinePointerInfo(), Access->getFlags(),
                            Access->getSize(), Access->getAlign()));
}

void Rebaser::run(const Frame &F) const {
  if ((!F.bias() && !F.isSwapped()) ||
      !F.MF.getSubtarget().getFrameLowering()->hasFP(F.MF))
    return;
  rebaseStackVariables(F);
  for (MachineBasicBlock &MBB : F.MF)
    for (MachineInstr &MI : make_early_inc_range(MBB)) {
      if (MI.getFlag(MachineInstr::FrameSetup) ||
          none_of(MI.operands(), [&](const MachineOperand &MO) {
            return isFramePointerUse(F, MO);
          }))
        continue;
      forgetSpillSlot(F, MI);
      if (!F.bias())
        continue;
      if (MI.isDebugValue())
        rebaseDebugValue(F, MI);
      else if (!MI.isMetaInstruction() && !adjustOffset(F, MI) &&
               !replaceMove(F, MI))
        readFromScratch(F, MI);
    }
}
