// What x86's instructions do to sp, the frame register and the stack. The
// return address counts as a register that is saved on entry.
#include "Frame/Analysis.h"
#include "Names.h"
#include "X86/Passes.h"

#include "llvm/IR/Function.h"

using namespace llvm;
using namespace fpchain;
using namespace fpchain::x86;

namespace {
class X86Decoder final : public Decoder {
public:
  X86Decoder(const ISA &I, MCRegister PC)
      : Decoder(I.TM, {I.SP, I.FP, PC}, I.SP, PC), I(I) {
    RedZoneBytes = I.Is64Bit ? 128 : 0;
  }
  int bytesPushedOnEntry(const Function &F) const override {
    return I.WordBytes * (receivesErrorCode(F) ? 2 : 1);
  }
  void decode(const MachineInstr &MI, Step &S) const override;

private:
  void call(const MachineInstr &MI, Step &S) const;
  bool add(const MachineInstr &MI, Step &S) const;
  bool pushOrPop(const MachineInstr &MI, Step &S) const;
  void store(const MachineInstr &MI, Step &S) const;

  const ISA &I;
};
} // namespace

void X86Decoder::call(const MachineInstr &MI, Step &S) const {
  S.clobber();
  bool PrecedesFrame =
      MI.getOpcode() == TargetOpcode::FENTRY_CALL || growsHiPEStack(MI);
  // A call in the prologue is a stack probe, which may allocate.
  if (((!I.Is64Bit || S.Frame.CalleesMayPop) && !PrecedesFrame) ||
      MI.getFlag(MachineInstr::FrameSetup))
    S.write(I.SP, {});
}

/// Speculative load hardening passes its mask to a callee in sp. The mask is
/// zero, except on a path that never retires.
static bool mergesHardeningMask(const MachineInstr &MI, const ISA &I) {
  return MI.getMF()->getFunction().hasFnAttribute(
             Attribute::SpeculativeLoadHardening) &&
         I.nameOf(MI) == "OR64rr" && MI.getOperand(0).getReg() == I.SP;
}

bool X86Decoder::add(const MachineInstr &MI, Step &S) const {
  unsigned Opcode = MI.getOpcode();
  std::optional<int64_t> Addend;
  if (Opcode == I.Move || mergesHardeningMask(MI, I))
    Addend = 0;
  else if (Opcode == I.Lea && MI.getOperand(1).isReg())
    Addend = displacementFrom(MI, 1, MI.getOperand(1).getReg());
  else if ((Opcode == I.AddImmediate || Opcode == I.SubImmediate) &&
           MI.getOperand(2).isImm())
    Addend = MI.getOperand(2).getImm() * (Opcode == I.SubImmediate ? -1 : 1);
  if (Addend)
    S.add(MI.getOperand(0).getReg(), MI.getOperand(1).getReg(), *Addend);
  return Addend.has_value();
}

bool X86Decoder::pushOrPop(const MachineInstr &MI, Step &S) const {
  bool Leaves = MI.getOpcode() == I.Leave;
  if (Leaves)
    S.add(I.SP, I.FP, 0);
  if (Leaves || I.isPopOf(MI, I.FP)) {
    S.load(I.FP, I.SP, 0);
    S.add(I.SP, I.SP, I.WordBytes);
    return true;
  }
  if (!MI.getDesc().hasImplicitDefOfPhysReg(I.SP))
    return false;
  StringRef Name = I.nameOf(MI);
  int64_t Sign = Name.consume_front("POP") - Name.consume_front("PUSH");
  if (!Sign || Name.contains("16") || Name.starts_with("A"))
    return false;
  int64_t Bytes = I.WordBytes * (Name.starts_with("2") ? 2 : 1);
  if (Sign < 0)
    S.store(I.SP, -Bytes, Bytes,
            I.isPushOf(MI, I.FP) ? S.value(I.FP) : Symbolic());
  S.clobber(/*Spared=*/I.SP);
  S.add(I.SP, I.SP, Sign * Bytes);
  return true;
}

void X86Decoder::store(const MachineInstr &MI, Step &S) const {
  // Fences and stack probes write back what they read.
  if (MI.mayLoad() && MI.memoperands_empty())
    return;
  ArrayRef<MCOperandInfo> Operands = MI.getDesc().operands();
  auto IsMemory = [](const MCOperandInfo &Operand) {
    return Operand.OperandType == MCOI::OPERAND_MEMORY;
  };
  unsigned First = find_if(Operands, IsMemory) - Operands.begin();
  if (count_if(Operands, IsMemory) != MemSegment + 1 ||
      MI.getOperand(First + MemSegment).getReg())
    return;
  int64_t Bytes = 1;
  if (MI.hasOneMemOperand() && MI.memoperands()[0]->getSize().hasValue())
    Bytes = MI.memoperands()[0]->getSize().getValue();
  for (MCRegister Base : {I.SP, I.FP}) {
    std::optional<int64_t> Offset = displacementFrom(MI, First, Base);
    if (!Offset)
      continue;
    // The longest tail call stores the return address over its copy.
    std::optional<int64_t> From = S.value(Base).address();
    if (!From || *From + *Offset != S.State.Regs[RA].Slot ||
        !guaranteesTailCalls(MI.getMF()->getFunction().getCallingConv(), I.TM))
      S.store(Base, *Offset, Bytes, {});
  }
}

void X86Decoder::decode(const MachineInstr &MI, Step &S) const {
  // The body of a split-stack function is this block's successor in name only:
  // __morestack calls it, on another stack.
  S.Leaves = MI.isPseudo() && I.nameOf(MI).starts_with("MORESTACK_RET");
  if (MI.isReturn())
    return S.clobber();
  if (MI.isCall())
    return call(MI, S);
  // Most instructions end here.
  if (!MI.mayStore() && none_of(MI.operands(), [&](const MachineOperand &MO) {
        return MO.isRegMask() ||
               (MO.isReg() && MO.isDef() && Overlapped[MO.getReg().id()]);
      }))
    return;

  std::optional<int64_t> &ReturnSlot = S.State.Regs[RA].Slot;
  bool CopiesReturnAddress = false;
  if (MI.getOpcode() == I.PushMemory && MI.getFlag(MachineInstr::FrameSetup) &&
      S.State.Link == Chain::Callers) {
    std::optional<int64_t> From = S.value(I.SP).address();
    // A realigning prologue reaches the return address through another
    // register. Addresses are then from the copy.
    if (!From)
      return S.write(I.SP, {Symbolic::Stack, *(ReturnSlot = -I.WordBytes)});
    CopiesReturnAddress =
        ReturnSlot && displacementFrom(MI, 0, I.SP) == *ReturnSlot - *From;
  }

  if (!add(MI, S) && !pushOrPop(MI, S)) {
    const MachineBasicBlock &MBB = *MI.getParent();
    if (MBB.succ_empty() && MBB.back().isIndirectBranch() && MI.mayLoad() &&
        !MI.isInlineAsm() && MI.definesRegister(I.FP, nullptr))
      S.State.Jump.emplace();
    if (MI.mayStore())
      store(MI, S);
    S.clobber();
  }

  // A guaranteed tail call pops up to the place where it stored the address.
  std::optional<int64_t> Top = S.value(I.SP).address();
  if (CopiesReturnAddress ||
      (S.State.Link == Chain::Callers && ReturnSlot && Top > ReturnSlot))
    ReturnSlot = Top;
}

std::unique_ptr<Decoder> x86::createDecoder(const ISA &I) {
  return std::make_unique<X86Decoder>(
      I, registerNamed(I.TM, I.Is64Bit ? "RIP" : "EIP"));
}
