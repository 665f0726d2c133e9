#include "X86/Opt/TailCallTargets.h"
#include "Names.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::x86;

static constexpr unsigned AddressOperands = MemSegment + 1;

static bool mayReadLocal(const MachineInstr &Call) {
  const MachineFrameInfo &MFI = Call.getMF()->getFrameInfo();
  const MachineOperand &Base = Call.getOperand(MemBase);
  bool IsIndexed = Call.getOperand(MemIndex).getReg().isValid();
  // An argument outlives the frame.
  if (Base.isFI())
    return IsIndexed || !MFI.isFixedObjectIndex(Base.getIndex());
  return Call.getOperand(MemDisplacement).isImm() &&
         any_of(seq(MFI.getObjectIndexEnd()), [&](int Index) {
           return !MFI.isDeadObjectIndex(Index) &&
                  !MFI.isSpillSlotObjectIndex(Index);
         });
}

/// A register that holds no argument, and that no epilogue restores.
static MCRegister spareRegisterAt(const MachineInstr &Call, const ISA &I) {
  static constexpr StringLiteral Wide[] = {"R11", "R10", "RAX", "R9", "R8"},
                                 Narrow[] = {"EAX", "ECX", "EDX"};
  const MachineRegisterInfo &MRI = Call.getMF()->getRegInfo();
  for (StringRef Name : I.Is64Bit ? ArrayRef(Wide) : ArrayRef(Narrow)) {
    MCRegister Reg = registerNamed(I.TM, Name);
    auto Overlaps = [&](Register Other) {
      return MRI.getTargetRegisterInfo()->regsOverlap(Reg, Other);
    };
    bool Taken = MRI.isReserved(Reg);
    for (const MachineOperand &MO : Call.implicit_operands())
      Taken |= MO.isReg() && Overlaps(MO.getReg());
    for (const MCPhysReg *Saved = MRI.getCalleeSavedRegs(); *Saved; ++Saved)
      Taken |= Overlaps(*Saved);
    if (!Taken)
      return Reg;
  }
  return MCRegister();
}

static void loadTarget(MachineInstr &Call, MCRegister Reg, const ISA &I) {
  MachineFunction &MF = *Call.getMF();
  MachineInstrBuilder Load =
      I.build(*Call.getParent(), Call,
              opcodeNamed(I.TM, I.Is64Bit ? "MOV64rm" : "MOV32rm"))
          .addDef(Reg)
          .cloneMemRefs(Call);
  for (const MachineOperand &MO :
       ArrayRef(&Call.getOperand(0), AddressOperands))
    Load.add(MO);
  // A register of the address may be an argument too.
  Load->clearKillInfo();

  for (unsigned Count = AddressOperands; Count > 1; --Count)
    Call.removeOperand(0);
  Call.getOperand(0).ChangeToRegister(Reg, /*isDef=*/false);
  Call.setDesc(MF.getSubtarget().getInstrInfo()->get(
      opcodeNamed(I.TM, I.Is64Bit ? "TCRETURNri64" : "TCRETURNri")));
  Call.dropMemRefs(MF);
}

bool x86::loadTailCallTargets(MachineFunction &MF, const ISA &I) {
  if (!MF.getFrameInfo().hasTailCall())
    return false;
  const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
  bool Changed = false;
  for (MachineBasicBlock &MBB : MF) {
    if (!MBB.isReturnBlock())
      continue;
    MachineInstr &Call = MBB.back();
    if (!TII.getName(Call.getOpcode()).starts_with("TCRETURNmi") ||
        !mayReadLocal(Call))
      continue;
    if (MCRegister Reg = spareRegisterAt(Call, I)) {
      loadTarget(Call, Reg, I);
      Changed = true;
    }
  }
  return Changed;
}
