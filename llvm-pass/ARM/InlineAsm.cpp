// LLVM only warns about assembly that clobbers the frame register, and carries
// on with the wrong value. Here it is kept on the stack meanwhile. That is safe
// because ARM has no red zone and passes memory operands in registers.
#include "InlineAsm.h"
#include "ARM/Passes.h"
#include "Diagnostics.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::arm;

/// The number of a core register, or -1.
static int parseRegister(StringRef Name) {
  int N = -1;
  Name = Name.trim();
  if (Name.starts_with("r") && !Name.drop_front().getAsInteger(10, N))
    return N;
  if (Name.starts_with("v") && !Name.drop_front().getAsInteger(10, N))
    return N + 3;
  return StringSwitch<int>(Name)
      .Case("sb", 9)
      .Case("sl", 10)
      .Case("fp", 11)
      .Case("ip", 12)
      .Case("sp", 13)
      .Case("lr", 14)
      .Case("pc", 15)
      .Default(-1);
}

bool arm::namesFrameRegister(StringRef Name, fpchain_layout Layout) {
  return parseRegister(Name) == fpchain_describe_layout(Layout).dwarf_register;
}

static bool listsFrameRegister(StringRef List, fpchain_layout Layout) {
  int FP = fpchain_describe_layout(Layout).dwarf_register;
  return any_of(split(List.trim("{}^"), ','), [&](StringRef Item) {
    auto [First, Last] = Item.split('-');
    int From = parseRegister(First);
    return From == FP || (From >= 0 && From < FP && FP <= parseRegister(Last));
  });
}

AsmEffect arm::effectOf(const AsmStatement &Statement, fpchain_layout Layout) {
  StringRef Mnemonic = Statement.Mnemonic.split('.').first;
  ArrayRef<StringRef> Operands = Statement.Operands;
  auto IsOneOf = [&](std::initializer_list<StringRef> Stems) {
    return any_of(Stems, [&](StringRef S) { return Mnemonic.starts_with(S); });
  };
  // A condition has two letters, so ble, blo, bls and blt are branches.
  if (IsOneOf({"blx"}) || (IsOneOf({"bl"}) && Mnemonic.size() != 3))
    return AsmEffect::Call;
  if (Operands.empty())
    return AsmEffect::None;

  if (IsOneOf({"pop", "ldm"})) {
    if (!listsFrameRegister(Operands.back(), Layout))
      return AsmEffect::None;
    return IsOneOf({"pop"}) || Operands[0].starts_with("sp")
               ? AsmEffect::Restore
               : AsmEffect::Clobber;
  }

  bool Exclusive = IsOneOf({"strex", "stlex"});
  if (!Exclusive && IsOneOf({"st", "cmp", "cmn", "tst", "teq", "bx", "cb"}))
    return AsmEffect::None;
  size_t Results =
      IsOneOf({"ldrd", "ldrexd", "umull", "smull", "umlal", "smlal", "umaal"})
          ? 2
          : 1;
  if (none_of(Operands.take_front(Results), [&](StringRef Operand) {
        return namesFrameRegister(Operand, Layout);
      }))
    return AsmEffect::None;
  // Objective-C's marker is `mov r7, r7`.
  if (Mnemonic == "mov" && Operands.size() == 2 &&
      namesFrameRegister(Operands[1], Layout))
    return AsmEffect::None;
  if (IsOneOf({"ldr"}) && any_of(Operands, [](StringRef Operand) {
        return Operand.starts_with("[sp");
      }))
    return AsmEffect::Restore;
  // GCC's apcs prologue is `mov ip, sp; push {...}; sub fp, ip, #4`.
  if (IsOneOf({"mov", "add", "sub"}) && Operands.size() > 1 &&
      (parseRegister(Operands[1]) == 13 ||
       (IsOneOf({"sub"}) && parseRegister(Operands[1]) == 12)))
    return AsmEffect::Link;
  return AsmEffect::Clobber;
}

static const char *faultOf(const CallBase &Call, fpchain_layout Layout) {
  const auto &Asm = *cast<InlineAsm>(Call.getCalledOperand());
  for (const InlineAsm::ConstraintInfo &Constraint : Asm.ParseConstraints())
    for (StringRef Code : Constraint.Codes) {
      if (!Code.consume_front("{") || !Code.consume_back("}") ||
          !namesFrameRegister(Code.lower(), Layout))
        continue;
      if (Constraint.Type != InlineAsm::isClobber)
        return "binds an operand to it; clobber it instead, and move the "
               "operand there in the assembly";
      if (isa<CallBrInst>(Call) || Asm.canThrow())
        return "clobbers it and may jump or unwind past the instruction that "
               "would restore it";
    }
  return nullptr;
}

bool arm::checkAsmOperands(Function &F, fpchain_layout Layout) {
  if (!F.hasFnAttribute(BorrowsAttribute))
    return true;
  for (Instruction &I : instructions(F)) {
    auto *Call = dyn_cast<CallBase>(&I);
    if (!Call || !Call->isInlineAsm())
      continue;
    if (const char *Fault = faultOf(*Call, Layout)) {
      refuseAsm(*Call,
                "cannot be compiled: " +
                    Twine(fpchain_describe_layout(Layout).register_name) +
                    " holds the frame chain, and the statement " + Fault);
      return false;
    }
  }
  return true;
}

/// Turns a clobber of \p Reg into a plain definition, at which the printer does
/// not warn of a reserved register. Returns whether there was one.
static bool takeClobber(const Frame &F, MachineInstr &Asm, MCRegister Reg) {
  bool Found = false;
  unsigned Group = InlineAsm::MIOp_FirstOperand;
  while (Group < Asm.getNumOperands() && Asm.getOperand(Group).isImm()) {
    InlineAsm::Flag Flag(Asm.getOperand(Group).getImm());
    if (Flag.isClobberKind() && Asm.getOperand(Group + 1).getReg() == Reg) {
      Asm.removeOperand(Group + 1);
      Asm.removeOperand(Group);
      Found = true;
    } else {
      Group += 1 + Flag.getNumOperandRegisters();
    }
  }
  if (Found)
    MachineInstrBuilder(F.MF, Asm).addReg(Reg, RegState::ImplicitDefine);
  return Found;
}

/// Thumb-1 cannot push r11, so it goes through r0, which is saved if need be.
static void lendHighRegister(const Frame &F, MachineInstr &Asm) {
  const ISA &I = F.I;
  Register Low = I.R[0];
  bool LiveBefore = !F.liveBefore(Asm).available(Low);
  bool LiveAfter = !F.liveAfter(Asm).available(Low);

  Emitter Before = Emitter::before(F, Asm);
  Before.add(I.SP, I.SP, -8);
  if (LiveBefore)
    Before.push(Low);
  Before.move(Low, F.FP);
  Before.store(Low, I.SP, LiveBefore ? 4 : 0);
  if (LiveBefore)
    Before.pop(Low);
  Before.barrier();

  Emitter After = Emitter::after(F, Asm);
  if (LiveAfter)
    After.push(Low);
  After.load(Low, I.SP, LiveAfter ? 4 : 0);
  After.move(F.FP, Low);
  After.barrier();
  if (LiveAfter)
    After.pop(Low);
  After.add(I.SP, I.SP, 8);
}

/// Two words keep the stack aligned for any call that the assembly makes.
static void lend(const Frame &F, MachineInstr &Asm) {
  const ISA &I = F.I;
  if (Asm.readsRegister(I.SP, &F.TRI))
    return refuse(Asm, "has assembly that clobbers " +
                           Twine(F.Record.register_name) +
                           " and takes sp as an operand, so there is nowhere "
                           "to keep the frame pointer");
  if (F.isThumb1() && F.FP != I.R[7])
    return lendHighRegister(F, Asm);

  Emitter Before = Emitter::before(F, Asm);
  Before.add(I.SP, I.SP, -4);
  Before.push(Register(F.FP));
  Before.barrier();

  Emitter After = Emitter::after(F, Asm);
  After.pop(Register(F.FP));
  After.barrier();
  After.add(I.SP, I.SP, 4);
}

void arm::lendFrameRegister(const Frame &F) {
  if (!F.MF.hasInlineAsm())
    return;
  for (MachineBasicBlock &MBB : F.MF)
    for (MachineInstr &MI : make_early_inc_range(MBB)) {
      if (!MI.isInlineAsm())
        continue;
      if (F.isSwapped())
        takeClobber(F, MI, F.StockFP);
      if (takeClobber(F, MI, F.FP))
        lend(F, MI);
    }
}
