// Assembly that overwrites x29.
//
// LLVM only warns about the clobber, and goes on to use the register. Here x29
// is pushed before the statement and popped after it. That waits until the
// frame is laid out, so that no spill can come between. Operands are never
// addressed from x29 or sp on this target, and there is no red zone.
#include "InlineAsm.h"
#include "AArch64/Passes.h"
#include "Diagnostics.h"
#include "Frame/Analysis.h"
#include "Names.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/InstrTypes.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::aarch64;

bool aarch64::namesFrameRegister(StringRef Name) {
  return is_contained({"x29", "w29", "fp"}, Name);
}

/// How many of the leading operands an instruction writes.
static unsigned countResults(StringRef Mnemonic) {
  auto StartsWithAny = [&](std::initializer_list<StringRef> Stems) {
    return any_of(Stems, [&](StringRef S) { return Mnemonic.starts_with(S); });
  };
  if (StartsWithAny({"ldp", "ldnp", "ldxp", "ldaxp", "casp"}))
    return 2;
  if (StartsWithAny({"stx", "stlx"}))
    return 1; // the status
  return !StartsWithAny(
      {"st", "cmp", "cmn", "ccm", "tst", "cb", "tb", "br", "ret", "msr"});
}

AsmEffect aarch64::effectOf(const AsmStatement &Statement) {
  auto [Mnemonic, Operands] = Statement;
  if (Mnemonic == "bl" || Mnemonic.starts_with("blr"))
    return AsmEffect::Call;
  const auto *Address =
      find_if(Operands, [](StringRef Text) { return Text.starts_with("["); });
  StringRef Base;
  if (Address != Operands.end()) {
    Base = getToken(*Address, "[], \t").first;
    bool Updates = Address->ends_with("!") || Address + 1 != Operands.end();
    if (Updates && namesFrameRegister(Base))
      return AsmEffect::Clobber;
  }
  if (none_of(Operands.take_front(countResults(Mnemonic)), namesFrameRegister))
    return AsmEffect::None;
  // Objective-C's marker. Between w registers it would clear the upper half.
  if (Mnemonic == "mov" && all_of(Operands, [](StringRef Operand) {
        return Operand == "x29" || Operand == "fp";
      }))
    return AsmEffect::None;
  if (Base == "sp")
    return AsmEffect::Restore;
  bool FromSP = Operands.size() > 1 && Operands[1] == "sp";
  return FromSP && (Mnemonic == "mov" || Mnemonic == "add")
             ? AsmEffect::Link
             : AsmEffect::Clobber;
}

/// Spells every clobber of the register `fp`, since LLVM ignores `x29`.
static void normalizeClobbers(CallBase &Call) {
  const auto &Asm = *cast<InlineAsm>(Call.getCalledOperand());
  SmallVector<StringRef> Constraints(split(Asm.getConstraintString(), ','));
  for (StringRef &Constraint : Constraints)
    if (Constraint.starts_with("~") &&
        namesFrameRegister(Constraint.trim("~{}").lower()))
      Constraint = "~{fp}";
  Call.setCalledOperand(
      InlineAsm::get(Asm.getFunctionType(), Asm.getAsmString(),
                     join(Constraints, ","), Asm.hasSideEffects(),
                     Asm.isAlignStack(), Asm.getDialect(), Asm.canThrow()));
}

void aarch64::prepareBorrowingAsm(Function &F, const Target &T) {
  if (!F.hasFnAttribute(BorrowsAttribute) || !keepOnlyClobbers(F, T))
    return;
  for (Instruction &Inst : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&Inst); Call && Call->isInlineAsm())
      normalizeClobbers(*Call);
}

static SmallVector<MachineInstr *> borrowersIn(MachineFunction &MF,
                                               const ISA &I) {
  SmallVector<MachineInstr *> Borrowers;
  if (!MF.getFunction().hasFnAttribute(BorrowsAttribute))
    return Borrowers;
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB)
      if (MI.isInlineAsm() && MI.definesRegister(I.FP, nullptr))
        Borrowers.push_back(&MI);
  return Borrowers;
}

void aarch64::saveAroundBorrowingAsm(MachineFunction &MF, const ISA &I) {
  for (MachineInstr *Asm : borrowersIn(MF, I)) {
    MachineBasicBlock &MBB = *Asm->getParent();
    MachineBasicBlock::iterator Before = Asm, After = std::next(Before);
    I.build(MBB, Before, opcodeNamed(I.TM, "STRXpre"))
        .addDef(I.SP)
        .addReg(I.FP)
        .addReg(I.SP)
        .addImm(-16);
    addCFI(MBB, Before, barrierDirective());
    I.build(MBB, After, opcodeNamed(I.TM, "LDRXpost"))
        .addDef(I.SP)
        .addDef(I.FP)
        .addReg(I.SP)
        .addImm(16);
    addCFI(MBB, After, barrierDirective());
    remark(MF.getFunction(), "InlineAsm",
           "x29 is saved around inline assembly that clobbers it");
  }
}

/// The printer would warn that the clobber has undefined behavior.
void aarch64::allowFrameRegisterClobbers(MachineFunction &MF, const ISA &I) {
  for (MachineInstr *Asm : borrowersIn(MF, I))
    for (MachineOperand &MO : Asm->all_defs())
      if (MO.getReg() == I.FP)
        Asm->getOperand(MO.getOperandNo() - 1)
            .setImm(InlineAsm::Flag(InlineAsm::Kind::RegDefEarlyClobber, 1));
}
