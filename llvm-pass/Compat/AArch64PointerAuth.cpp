// A return address is signed with sp at entry, and LLVM checks it against sp at
// exit, which differs where the callee pops its arguments. That would crash
// even a leaf, which is signed once it has a record. A tail call may have its
// arguments below the old sp, so x16 stands in for it.
#include "AArch64/ISA.h"
#include "Compat/Compat.h"
#include "Frame/Analysis.h"

#include "llvm/CodeGen/CFIInstBuilder.h"

using namespace llvm;
using namespace fpchain;

/// How far the epilogue of \p MBB leaves sp below where it was at entry.
static int64_t finalCFAOffset(const MachineBasicBlock &MBB) {
  // An epilogue that leaves sp alone has no directive. A tail call always says
  // how far sp has risen.
  if (MBB.isReturnBlock() && MBB.back().isCall())
    return -MBB.back().getOperand(1).getImm();
  for (const MachineInstr &MI : reverse(MBB))
    if (const MCCFIInstruction *CFI = directiveOf(MI);
        CFI && MI.getFlag(MachineInstr::FrameDestroy) &&
        CFI->getOperation() == MCCFIInstruction::OpDefCfaOffset)
      return CFI->getOffset();
  return 0;
}

static void authenticate(MachineBasicBlock &MBB, int64_t Offset,
                         const aarch64::ISA &I) {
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

void compat::authenticateWithEntrySP(MachineFunction &MF,
                                     const aarch64::ISA &I) {
  const Function &F = MF.getFunction();
  if (!inLLVM(21, 22) || !guaranteesTailCalls(F.getCallingConv(), I.TM))
    return;
  for (MachineBasicBlock &MBB : MF) {
    auto Check = find_if(MBB, [&](const MachineInstr &MI) {
      return I.nameOf(MI) == "PAUTH_EPILOGUE";
    });
    int64_t Offset = finalCFAOffset(MBB);
    if (Check == MBB.end() || Offset == 0)
      continue;
    if (F.hasFnAttribute("branch-protection-pauth-lr"))
      return refuse(F, "pops its stack arguments, which LLVM cannot combine "
                       "with -mbranch-protection=pac-ret+pc");
    Check->eraseFromParent();
    authenticate(MBB, Offset, I);
    remark(F, "PointerAuth",
           "its return address is checked against the stack pointer at entry");
  }
}
