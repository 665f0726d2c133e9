// Keeps calling conventions out of the frame register.
//
// ghccc and HiPE pass a value in it, which moves to another register. Those
// two, intel_ocl_bicc with AVX-512 and no_callee_saved_registers let the callee
// destroy it; compiled callees never do, so calls are told that it survives.
#include "Diagnostics.h"
#include "Names.h"
#include "Prepare.h"
#include "X86/Passes.h"

#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::x86;

bool x86::changesConvention(CallingConv::ID Convention,
                            const AttributeList &Attributes, const Function &In,
                            const ISA &I) {
  if (Convention == CallingConv::Intel_OCL_BI && I.Is64Bit &&
      I.TM.getSubtargetImpl(In)->checkFeatures("+avx512f"))
    return true;
  return Convention == CallingConv::GHC || Convention == CallingConv::HiPE ||
         Attributes.hasFnAttr("no_callee_saved_registers");
}

/// The register that takes the frame register's place. Each one is unused by
/// its convention and survives lazy binding, which r10 and r11 do not.
static MCRegister substituteIn(bool HiPE, const ISA &I) {
  if (HiPE)
    return registerNamed(I.TM, I.Is64Bit ? "R12" : "EDI");
  return registerNamed(I.TM, I.Is64Bit ? "RAX" : "EDX");
}

/// Machine calls do not name their convention. The frame register comes second
/// in both, and only HiPE has r15 or esi first.
static bool passesAsHiPE(const MachineInstr &MI, const MachineOperand &Second,
                         const ISA &I) {
  const MachineOperand &First = MI.getOperand(Second.getOperandNo() - 1);
  return First.isReg() &&
         First.getReg() == registerNamed(I.TM, I.Is64Bit ? "R15" : "ESI");
}

/// Renames the nearest operand in \p Instructions that is the frame register
/// and is, or is not, a definition. The convention's copies are glued to their
/// call, so llvm.frameaddress cannot come between.
template <typename Range>
static void renameNearest(Range Instructions, bool Definition, MCRegister To,
                          const ISA &I) {
  for (MachineInstr &MI : Instructions)
    for (MachineOperand &MO : MI.operands())
      if (MO.isReg() && MO.getReg() == I.FP && MO.isDef() == Definition &&
          !MO.isDebug())
        return MO.setReg(To);
}

static bool renameParameter(MachineFunction &MF, const ISA &I) {
  MachineRegisterInfo &MRI = MF.getRegInfo();
  MachineBasicBlock &Entry = MF.front();
  if (!MRI.isLiveIn(I.FP))
    return false;
  MCRegister To =
      substituteIn(MF.getFunction().getCallingConv() == CallingConv::HiPE, I);
  if (Register Value = MRI.getLiveInVirtReg(I.FP))
    if (MachineInstr *Copy = MRI.getVRegDef(Value))
      Copy->getOperand(1).setReg(To);
  for (MachineInstr &MI : Entry)
    if (MI.isDebugInstr())
      for (MachineOperand &MO : MI.operands())
        if (MO.isReg() && MO.getReg() == I.FP)
          MO.setReg(To);
  // There is no other way to take a register off this list.
  for (const auto &LiveIn : MRI.liveins())
    if (LiveIn.first == I.FP)
      const_cast<MCRegister &>(LiveIn.first) = To;
  if (Entry.isLiveIn(I.FP)) {
    Entry.removeLiveIn(I.FP);
    Entry.addLiveIn(To);
  }
  return true;
}

/// For the arguments and results of a call, and the values of a return.
static bool renameOperands(MachineInstr &MI, const ISA &I) {
  MachineBasicBlock &MBB = *MI.getParent();
  bool Renamed = false;
  for (MachineOperand &MO : MI.operands()) {
    if (!MO.isReg() || MO.getReg() != I.FP)
      continue;
    // Only HiPE returns a value there.
    MCRegister To = substituteIn(MO.isDef() || passesAsHiPE(MI, MO, I), I);
    if (MO.isUse() && MI.readsRegister(To, nullptr))
      refuse(MI, "has no register left for the argument that its calling "
                 "convention passes in " +
                     I.FPName);
    MO.setReg(To);
    if (MO.isUse())
      renameNearest(
          make_range(std::next(MI.getReverseIterator()), MBB.instr_rend()),
          /*Definition=*/true, To, I);
    else if (!MO.isDead())
      renameNearest(make_range(std::next(MI.getIterator()), MBB.instr_end()),
                    /*Definition=*/false, To, I);
    Renamed = true;
  }
  return Renamed;
}

/// On i386 the PLT needs ebx, which is ghccc's first argument, so such calls
/// take their target from the GOT.
void x86::bypassPLT(Function &F, const ISA &I) {
  if (I.Is64Bit)
    return;
  for (Instruction &Inst : instructions(F)) {
    auto *Call = dyn_cast<CallBase>(&Inst);
    if (!Call || Call->getCallingConv() != CallingConv::GHC ||
        Call->getIntrinsicID() || !I.TM.isPositionIndependent())
      continue;
    const auto *Callee = dyn_cast<GlobalValue>(Call->getCalledOperand());
    if (Callee && !I.TM.shouldAssumeDSOLocal(Callee))
      hideInRegister(Call->getCalledOperandUse());
  }
}

/// Position-independent i386 code loads the GOT into ebx for every call, over
/// ghccc's first argument. Only a call through the PLT needs it there.
static void keepArgumentInGOTRegister(MachineInstr &Call, const ISA &I) {
  MCRegister GOT = registerNamed(I.TM, "EBX");
  SmallVector<unsigned, 2> Uses;
  for (const MachineOperand &MO : Call.implicit_operands())
    if (MO.isReg() && MO.isUse() && MO.getReg() == GOT)
      Uses.push_back(MO.getOperandNo());
  if (Uses.size() < 2)
    return;
  const MachineOperand &Callee = Call.getOperand(0);
  if (!Callee.isReg() && Callee.getTargetFlags())
    return refuse(Call,
                  "makes a ghccc call through the PLT, which needs ebx, where "
                  "the first argument goes; "
                  "make the callee dso_local or call it through a pointer");
  Call.removeOperand(Uses.back());
  MachineInstr *Load = Call.getPrevNode();
  while (!Load->definesRegister(GOT, nullptr))
    Load = Load->getPrevNode();
  Load->eraseFromParent();
}

void x86::freeFrameRegister(MachineFunction &MF, const ISA &I) {
  bool Renamed = renameParameter(MF, I);
  bool Preserved = false;
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB) {
      if (MI.isCall() || MI.isReturn())
        Renamed |= renameOperands(MI, I);
      if (!MI.isCall() || !preserveAcross(MI, I.FP))
        continue;
      Preserved = true;
      if (!I.Is64Bit)
        keepArgumentInGOTRegister(MI, I);
    }
  if (Renamed)
    remark(MF.getFunction(), "Convention",
           "a value that its calling convention passes in " + I.FPName +
               " travels in another register");
  if (Preserved)
    remark(MF.getFunction(), "Convention",
           I.FPName + " survives calls whose convention would destroy it");
}

bool x86::growsHiPEStack(const MachineInstr &MI) {
  return MI.isCall() && MI.getNumOperands() && MI.getOperand(0).isSymbol() &&
         StringRef(MI.getOperand(0).getSymbolName()) == "inc_stack_0";
}

/// HiPE's stack check reads the process from its register.
void x86::renameHiPEStackCheck(MachineFunction &MF, const ISA &I) {
  if (MF.getFunction().getCallingConv() != CallingConv::HiPE)
    return;

  auto Grow = find_if(MF, [&](const MachineBasicBlock &MBB) {
    return any_of(MBB, growsHiPEStack);
  });
  if (Grow == MF.end())
    return;
  MCRegister Process = substituteIn(/*HiPE=*/true, I);
  for (MachineBasicBlock *MBB : {&MF.front(), &*Grow}) {
    renameNearest(MBB->instrs(), /*Definition=*/false, Process, I);
    if (!MBB->isLiveIn(Process))
      MBB->addLiveIn(Process);
  }
}
