// Assembly that overwrites x29.
//
// LLVM only warns about the clobber, and goes on to use the register. Here x29
// is pushed before the statement and popped after it. That waits until the
// frame is laid out, so that no spill can come between. Operands are never
// addressed from x29 or sp on this target, and there is no red zone.
#include "AArch64/AArch64.h"
#include "Diagnostics.h"
#include "InlineAsm.h"
#include "Names.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/CodeGen/CFIInstBuilder.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/LEB128.h"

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
  if (Base == "sp")
    return AsmEffect::Restore;
  bool FromSP = Operands.size() > 1 && Operands[1] == "sp";
  return FromSP && (Mnemonic == "mov" || Mnemonic == "add")
             ? AsmEffect::Link
             : AsmEffect::Clobber;
}

/// `register void *fp asm("x29"); asm("" : "=r"(fp));` only reads.
static bool readsFrameAddress(const CallBase &Call, const InlineAsm &Asm) {
  StringRef Output = Asm.getConstraintString().split(',').first;
  return isa<CallInst>(Call) && Asm.getAsmString().empty() &&
         Call.arg_empty() && Call.getType()->isIntOrPtrTy() &&
         Output.consume_front("=") && namesFrameRegister(Output.trim("{}"));
}

/// Spells every clobber of the register `fp`, since LLVM ignores `x29`. Returns
/// false after refusing a statement that the register cannot be lent to.
static bool normalizeConstraints(CallBase &Call, const InlineAsm &Asm) {
  SmallVector<StringRef> Constraints(split(Asm.getConstraintString(), ','));
  for (StringRef &Constraint : Constraints) {
    if (!namesFrameRegister(Constraint.split('{').second.rtrim('}').lower()))
      continue;
    if (!Constraint.starts_with("~")) {
      refuseAsm(Call, "has an operand in x29, which holds the frame chain; use "
                      "another register, or copy the value inside the asm");
      return false;
    }
    if (!isa<CallInst>(Call) || Asm.canThrow()) {
      refuseAsm(Call, "clobbers x29 and may jump or unwind, so x29 cannot be "
                      "restored after it");
      return false;
    }
    Constraint = "~{fp}";
  }
  Call.setCalledOperand(
      InlineAsm::get(Asm.getFunctionType(), Asm.getAsmString(),
                     join(Constraints, ","), Asm.hasSideEffects(),
                     Asm.isAlignStack(), Asm.getDialect(), Asm.canThrow()));
  return true;
}

void aarch64::prepareBorrowingAsm(Function &F) {
  if (!F.hasFnAttribute(BorrowsAttribute))
    return;
  for (Instruction &Inst : make_early_inc_range(instructions(F))) {
    auto *Call = dyn_cast<CallBase>(&Inst);
    if (!Call || !Call->isInlineAsm())
      continue;
    const auto &Asm = *cast<InlineAsm>(Call->getCalledOperand());
    if (readsFrameAddress(*Call, Asm)) {
      IRBuilder<> Builder(Call);
      Value *Frame = Builder.CreateIntrinsic(
          Intrinsic::frameaddress, Builder.getPtrTy(), Builder.getInt32(0));
      Call->replaceAllUsesWith(
          Builder.CreatePointerCast(Frame, Call->getType()));
      Call->eraseFromParent();
    } else if (!normalizeConstraints(*Call, Asm)) {
      // The verifier would only say the same again.
      F.addFnAttr("fpchain-frames", "off");
    }
  }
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

/// CFA = *sp + Distance.
static std::string cfaThroughStack(int64_t Distance) {
  std::string Expression = {char(dwarf::DW_OP_breg31), 0, dwarf::DW_OP_deref,
                            dwarf::DW_OP_plus_uconst};
  raw_string_ostream OS(Expression);
  encodeULEB128(Distance, OS);
  return std::string{dwarf::DW_CFA_def_cfa_expression,
                     char(Expression.size())} +
         Expression;
}

void aarch64::saveAroundBorrowingAsm(MachineFunction &MF, const ISA &I) {
  for (MachineInstr *Asm : borrowersIn(MF, I)) {
    MachineBasicBlock &MBB = *Asm->getParent();
    MachineBasicBlock::iterator Before = Asm, After = std::next(Before);
    int64_t Distance = *distanceToCFA(MF, I);
    // The directives also keep the scheduler from moving anything in between.
    I.build(MBB, Before, opcodeNamed(I.TM, "STRXpre"))
        .addDef(I.SP)
        .addReg(I.FP)
        .addReg(I.SP)
        .addImm(-16);
    CFIInstBuilder(MBB, Before, MachineInstr::NoFlags)
        .buildEscape(cfaThroughStack(Distance));
    I.build(MBB, After, opcodeNamed(I.TM, "LDRXpost"))
        .addDef(I.SP)
        .addDef(I.FP)
        .addReg(I.SP)
        .addImm(16);
    CFIInstBuilder(MBB, After, MachineInstr::NoFlags)
        .buildDefCFA(I.FP, Distance);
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
