// Recognizes the frame that LLVM has just laid out. Whatever is not exactly
//
//   push rbp; mov rbp, rsp; push SAVED...; [sub rsp, N | push rax]
//   [add rsp, N | pop SCRATCH]; pop SAVED...; pop rbp; RETURN
//
// is refused: probes, realignment, saved vector registers, cleared registers,
// and adjustments that were merged with those of a call.
#include "X86/Opt/Frame.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/MC/MCDwarf.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace fpchain::x86;

namespace {
/// Consumes instructions with one flag, skipping debug and unwind information.
template <typename Iterator> class Matcher {
public:
  Matcher(Iterator Next, Iterator End, MachineInstr::MIFlag Flag,
          SmallPtrSetImpl<MachineInstr *> &Matched)
      : Next(Next), End(End), Flag(Flag), Matched(Matched) {}

  /// Matches \p Opcode whose first operand is \p Reg, or any register if that
  /// is none, and whose third is \p Immediate if one is given.
  bool take(unsigned Opcode, MCRegister Reg,
            std::optional<int64_t> Immediate = std::nullopt) {
    while (Next != End && (Next->isDebugInstr() || Next->isCFIInstruction()))
      ++Next;
    if (Next == End || !Next->getFlag(Flag) || Next->getOpcode() != Opcode ||
        (Reg && Next->getOperand(0).getReg() != Reg) ||
        (Immediate && Next->getOperand(2).getImm() != *Immediate))
      return false;
    Matched.insert(&*Next++);
    return true;
  }

private:
  Iterator Next, End;
  MachineInstr::MIFlag Flag;
  SmallPtrSetImpl<MachineInstr *> &Matched;
};
} // namespace

static bool matchPrologue(MachineBasicBlock &MBB, const Frame &F,
                          const Machine &X86,
                          SmallPtrSetImpl<MachineInstr *> &Matched) {
  Matcher M(MBB.begin(), MBB.end(), MachineInstr::FrameSetup, Matched);
  return M.take(X86.Push, X86.FP) && M.take(X86.Move, X86.FP) &&
         all_of(F.Saved,
                [&](MCRegister Reg) { return M.take(X86.Push, Reg); }) &&
         (!F.LocalBytes || M.take(X86.SubImmediate, X86.SP, F.LocalBytes) ||
          (F.LocalBytes == Frame::SlotBytes && M.take(X86.Push, X86.Rax)));
}

static bool matchEpilogue(MachineBasicBlock &MBB, const Frame &F,
                          const Machine &X86,
                          SmallPtrSetImpl<MachineInstr *> &Matched) {
  if (!MBB.succ_empty() || &*MBB.getFirstTerminator() != &MBB.back())
    return false;
  Matcher M(std::next(MBB.rbegin()), MBB.rend(), MachineInstr::FrameDestroy,
            Matched);
  return M.take(X86.Pop, X86.FP) &&
         all_of(F.Saved,
                [&](MCRegister Reg) { return M.take(X86.Pop, Reg); }) &&
         (!F.LocalBytes || M.take(X86.AddImmediate, X86.SP, F.LocalBytes) ||
          (F.LocalBytes == Frame::SlotBytes && M.take(X86.Pop, MCRegister())));
}

/// Calls and their arguments move rsp by known amounts. A write to a register
/// variable does not, nor does the end of an array that lost its variable size.
static bool setsStackPointer(const MachineInstr &MI, const Machine &X86) {
  if (MI.isCall() || !MI.definesRegister(X86.SP, /*TRI=*/nullptr))
    return false;
  if (MI.getOpcode() == X86.Lea)
    return !displacementFrom(MI, 1, X86.SP);
  if (MI.getOpcode() == X86.AddImmediate || MI.getOpcode() == X86.SubImmediate)
    return !MI.getOperand(2).isImm();
  StringRef Name = X86.TM.getMCInstrInfo()->getName(MI.getOpcode());
  return !Name.starts_with("PUSH64") && MI.getOpcode() != X86.Pop;
}

/// Collects the unwind information, and checks the instructions that stay.
static bool matchBody(MachineFunction &MF, const Machine &X86,
                      SmallPtrSetImpl<MachineInstr *> &Matched) {
  auto WritesFrameRegister = [&](const MachineOperand &MO) {
    if (MO.isRegMask())
      return MO.clobbersPhysReg(X86.FP);
    return MO.isReg() && MO.isDef() &&
           X86.setOf(MO.getReg()) == X86.FramePointer;
  };
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB) {
      if (!MI.isCFIInstruction()) {
        if ((MI.getFlag(MachineInstr::FrameSetup) ||
             MI.getFlag(MachineInstr::FrameDestroy) ||
             any_of(MI.operands(), WritesFrameRegister) ||
             setsStackPointer(MI, X86)) &&
            !Matched.contains(&MI))
          return false;
        continue;
      }
      switch (MF.getFrameInstructions()[MI.getOperand(0).getCFIIndex()]
                  .getOperation()) {
      case MCCFIInstruction::OpDefCfa:
      case MCCFIInstruction::OpDefCfaOffset:
      case MCCFIInstruction::OpDefCfaRegister:
      case MCCFIInstruction::OpOffset:
        Matched.insert(&MI);
        break;
      case MCCFIInstruction::OpGnuArgsSize:
        break;
      default:
        return false;
      }
    }
  return true;
}

/// LLVM probes by the size of the locals, as it has just pushed the saves. Ours
/// may be made later or never, so their slots count as untouched too.
static bool mayCrossGuardPage(const Function &F, int64_t Bytes) {
  return F.hasFnAttribute("probe-stack") &&
         uint64_t(Bytes) >=
             F.getFnAttributeAsParsedInteger("stack-probe-size", 4096);
}

bool Frame::isRecordAlone() const {
  return MF.getFrameInfo().getStackSize() == uint64_t{SlotBytes};
}

bool Frame::remove() {
  const MachineFrameInfo &MFI = MF.getFrameInfo();
  const MachineRegisterInfo &MRI = MF.getRegInfo();
  for (const CalleeSavedInfo &Info : reverse(MFI.getCalleeSavedInfo())) {
    // Swift's parameter attributes put arguments in these registers.
    auto IsArgument = [&](auto LiveIn) {
      return X86.setOf(LiveIn.first) == X86.setOf(Info.getReg());
    };
    if (!is_contained(X86.CalleeSaved, Info.getReg()) ||
        MRI.isReserved(Info.getReg()) || any_of(MRI.liveins(), IsArgument))
      return false;
    Saved.push_back(Info.getReg());
  }
  LocalBytes =
      int64_t(MFI.getStackSize()) - SlotBytes * int64_t(Saved.size() + 1);

  SmallPtrSet<MachineInstr *, 32> Matched;
  if (!isInt<31>(LocalBytes) ||
      mayCrossGuardPage(MF.getFunction(), bytesBelowRecord()) ||
      !matchPrologue(MF.front(), *this, X86, Matched))
    return false;
  for (MachineBasicBlock &MBB : MF)
    if (MBB.isReturnBlock() && !matchEpilogue(MBB, *this, X86, Matched))
      return false;
  if (!matchBody(MF, X86, Matched))
    return false;

  for (MachineInstr *MI : Matched)
    MI->eraseFromParent();
  for (MCRegister Reg : Saved)
    MF.front().removeLiveIn(Reg);
  return true;
}
