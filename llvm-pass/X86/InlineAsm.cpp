// Lends the frame register to inline assembly that clobbers it.
//
// Stock LLVM pushes and pops it around the statement, but overwrites the red
// zone in doing so, and lets a nearby llvm.frameaddress see the clobbered
// value. So the clobber is hidden from frame layout and handled here.
#include "InlineAsm.h"
#include "Diagnostics.h"
#include "Names.h"
#include "X86/Passes.h"

#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/IR/Function.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::x86;

bool x86::namesFrameRegister(StringRef Name) {
  return is_contained({"rbp", "ebp", "bp", "bpl"}, Name);
}

AsmEffect x86::effectOf(const AsmStatement &Statement) {
  auto [Mnemonic, Operands] = Statement;
  auto Is = [Mnemonic = Mnemonic](StringRef Stem) {
    return Mnemonic.starts_with(Stem) && Mnemonic.size() <= Stem.size() + 1;
  };
  auto IsFP = [](StringRef Operand) {
    return namesFrameRegister(Operand.ltrim('%'));
  };
  if (Is("call"))
    return AsmEffect::Call;
  if (Is("enter"))
    return AsmEffect::Link;
  if (Is("leave"))
    return AsmEffect::Restore;
  const auto *Named = find_if(Operands, IsFP);
  if (Named == Operands.end() || Is("push") || Is("cmp") || Is("test") ||
      Is("jmp") || Mnemonic == "bt")
    return AsmEffect::None;
  if (Is("pop"))
    return AsmEffect::Restore;
  bool ATT = Named->starts_with("%");
  if (!Is("xchg") && !IsFP(ATT ? Operands.back() : Operands.front()))
    return AsmEffect::None;
  StringRef Source = ATT ? Operands.front() : Operands.back();
  if (!Source.contains("rsp") && !Source.contains("esp"))
    return AsmEffect::Clobber;
  bool Loads = Source.find_first_of("([") != StringRef::npos;
  return Is("lea") || (Is("mov") && !Loads) ? AsmEffect::Link
                                            : AsmEffect::Clobber;
}

void AsmLender::beforeSelection(Function &F) const {
  if (!F.hasFnAttribute(BorrowsAttribute))
    return;
  F.addFnAttr(Attribute::NoRedZone);
  keepOnlyClobbers(F, T);
}

bool AsmLender::borrows(const MachineInstr &MI) const {
  if (!MI.isInlineAsm())
    return false;
  if (any_of(MI.all_defs(),
             [&](const MachineOperand &MO) { return I.isFrameRegister(MO); }))
    return true;
  AsmSummary Summary = summarizeAsm(MI.getOperand(0).getSymbolName(),
                                    T.layout(&MI.getMF()->getFunction()), T);
  return Summary.Clobbers || Summary.Links;
}

/// A local in memory would be addressed from the frame register, or from a
/// stack pointer that is about to move, so its address goes in a register.
void AsmLender::afterSelection(MachineFunction &MF) const {
  if (!MF.getFunction().hasFnAttribute(BorrowsAttribute))
    return;
  MachineRegisterInfo &MRI = MF.getRegInfo();
  const TargetRegisterClass *Pointers = registerClassNamed(
      *MRI.getTargetRegisterInfo(), I.Is64Bit ? "GR64" : "GR32");
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB) {
      if (!borrows(MI))
        continue;
      for (MachineOperand &MO : MI.operands()) {
        if (!MO.isFI())
          continue;
        Register Address = MRI.createVirtualRegister(Pointers);
        I.build(MBB, MI, I.Lea)
            .addDef(Address)
            .addFrameIndex(MO.getIndex())
            .addImm(1)
            .addReg(0)
            .addImm(0)
            .addReg(0);
        MO.ChangeToRegister(Address, /*isDef=*/false);
      }
    }
}

void AsmLender::beforeLayout(MachineFunction &MF) {
  if (!MF.getFunction().hasFnAttribute(BorrowsAttribute))
    return;
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB) {
      if (!borrows(MI))
        continue;
      for (MachineOperand &MO : MI.operands()) {
        if (MO.isFI())
          refuse(MI, "has inline assembly that overwrites " + I.FPName +
                         " and has a memory operand based on it");
        if (I.isFrameRegister(MO) && MO.isDef()) {
          Hidden.push_back({&MI, MO.getOperandNo(), MO.getReg()});
          MO.setReg(Register());
        }
      }
    }
}

void AsmLender::afterLayout() {
  const MachineInstr *Wrapped = nullptr;
  for (auto [Asm, Operand, Reg] : Hidden) {
    Asm->getOperand(Operand).setReg(Reg);
    if (std::exchange(Wrapped, Asm) == Asm)
      continue;
    // The stack keeps its alignment, and the flags what the asm left in them.
    MachineBasicBlock &MBB = *Asm->getParent();
    MachineBasicBlock::iterator Before = Asm, After = std::next(Before);
    int64_t Padding = 16 - I.WordBytes;
    I.build(MBB, Before, I.Push).addReg(I.FP);
    addAddress(I.build(MBB, Before, I.Lea).addDef(I.SP), I.SP, -Padding);
    addAddress(I.build(MBB, After, I.Lea).addDef(I.SP), I.SP, Padding);
    I.build(MBB, After, I.Pop).addDef(I.FP);
    remark(MBB.getParent()->getFunction(), "InlineAsm",
           I.FPName + " is saved around inline assembly that clobbers it");
  }
  Hidden.clear();
}
