// Conventions whose callee pops its arguments: tailcc and swifttailcc. In
// several places LLVM 22 forgets that sp is then not where it was.
#include "AArch64/AArch64.h"
#include "Diagnostics.h"
#include "Names.h"

#include "llvm/CodeGen/CFIInstBuilder.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/IR/Function.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::aarch64;

/// A callee that pops its arguments owns them rounded up to 16 bytes. At -O0
/// the caller does not round, and keeps a spill where a tail call puts a
/// record.
void aarch64::reserveWhatCalleesPop(MachineFunction &MF) {
  if (!MF.getFrameInfo().getMaxCallFrameSize())
    return;
  const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
  MachineInstr *Setup = nullptr;
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB) {
      if (TII.isFrameSetup(MI))
        Setup = &MI;
      if (MI.getOpcode() != TII.getCallFrameDestroyOpcode())
        continue;
      int64_t Popped = MI.getOperand(1).getImm();
      if (Popped <= TII.getFrameSize(MI) || !Setup ||
          Setup->getParent() != &MBB)
        continue;
      Setup->getOperand(0).setImm(Popped);
      MI.getOperand(0).setImm(Popped);
      MachineFrameInfo &MFI = MF.getFrameInfo();
      MFI.setMaxCallFrameSize(
          std::max<uint64_t>(MFI.getMaxCallFrameSize(), Popped));
    }
}

/// The fast register allocator reloads from sp between such a call and the
/// instruction that takes the popped bytes back.
void aarch64::undoPopsAtOnce(MachineFunction &MF) {
  if (!MF.getFrameInfo().getMaxCallFrameSize())
    return;
  const TargetInstrInfo &TII = *MF.getSubtarget().getInstrInfo();
  for (MachineBasicBlock &MBB : MF) {
    MachineBasicBlock::iterator Call = MBB.end();
    for (MachineInstr &MI : make_early_inc_range(MBB))
      if (MI.isCall())
        Call = MI;
      else if (MI.getOpcode() == TII.getCallFrameDestroyOpcode() &&
               MI.getOperand(1).getImm() && Call != MBB.end())
        MBB.splice(std::next(Call), &MBB, MI);
  }
}

/// How far the epilogue of \p MBB leaves sp below where it was at entry.
static int64_t finalCFAOffset(const MachineBasicBlock &MBB) {
  for (const MachineInstr &MI : reverse(MBB)) {
    if (!MI.isCFIInstruction() || !MI.getFlag(MachineInstr::FrameDestroy))
      continue;
    const MCCFIInstruction &Directive =
        MBB.getParent()->getFrameInstructions()[MI.getOperand(0).getCFIIndex()];
    if (Directive.getOperation() == MCCFIInstruction::OpDefCfaOffset)
      return Directive.getOffset();
  }
  return 0;
}

static void authenticate(MachineBasicBlock &MBB, int64_t Offset, const ISA &I) {
  const Function &F = MBB.getParent()->getFunction();
  MachineBasicBlock::iterator Exit = MBB.getFirstTerminator();
  MCRegister X16 = registerNamed(I.TM, "X16"), X17 = registerNamed(I.TM, "X17");
  MCRegister Spare = registerNamed(I.TM, "X9");
  auto Move = [&](MCRegister To, MCRegister From) {
    I.build(MBB, Exit, TargetOpcode::COPY).addDef(To).addReg(From);
  };
  MCRegister Callee = Exit->readsRegister(X16, nullptr)   ? X16
                      : Exit->readsRegister(X17, nullptr) ? X17
                                                          : MCRegister();
  bool KeyB =
      F.hasFnAttribute("ptrauth-returns") ||
      F.getFnAttribute("sign-return-address-key").getValueAsString() == "b_key";
  if (Callee)
    Move(Spare, Callee);
  I.addConstant(MBB, Exit, X16, I.SP, Offset);
  Move(X17, I.LR);
  I.build(MBB, Exit, opcodeNamed(I.TM, KeyB ? "AUTIB1716" : "AUTIA1716"));
  Move(I.LR, X17);
  CFIInstBuilder(MBB, Exit, MachineInstr::FrameDestroy).buildNegateRAState();
  if (Callee)
    Move(Callee, Spare);
  // A return does not otherwise say that it reads x30.
  MachineInstrBuilder(*MBB.getParent(), Exit).addReg(I.LR, RegState::Implicit);
}

/// A return address is signed with sp at entry, and LLVM checks it against sp
/// at exit. That would crash even a leaf, which is signed once it has a record.
/// A tail call may have its arguments below the old sp, so x16 stands in for
/// it.
void aarch64::authenticateWithEntrySP(MachineFunction &MF, const ISA &I) {
  const Function &F = MF.getFunction();
  if (!guaranteesTailCalls(F.getCallingConv(), I.TM))
    return;
  for (MachineBasicBlock &MBB : MF) {
    auto Check = find_if(MBB, [&](const MachineInstr &MI) {
      return I.nameOf(MI) == "PAUTH_EPILOGUE";
    });
    int64_t Offset = finalCFAOffset(MBB);
    if (Check == MBB.end() || Offset == 0)
      continue;
    if (F.hasFnAttribute("branch-protection-pauth-lr"))
      return refuse(F, "pops its stack arguments, which LLVM 22 cannot combine "
                       "with -mbranch-protection=pac-ret+pc");
    Check->eraseFromParent();
    authenticate(MBB, Offset, I);
    remark(F, "PointerAuth",
           "its return address is checked against the stack pointer at entry");
  }
}
