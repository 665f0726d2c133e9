#include "Compat/API.h"
#include "Opt/Check/Trace.h"
#include "Opt/DebugInfo.h"

#include "llvm/CodeGen/LexicalScopes.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"

using namespace llvm;
using namespace fpchain;

namespace {
/// How a debugger can see the frame at some point.
struct View {
  /// From sp to where the frame register would point. None if it does.
  std::optional<int64_t> FromSP;
  bool HoldsLocals = true;

  bool operator!=(const View &Other) const {
    return FromSP != Other.FromSP || HoldsLocals != Other.HoldsLocals;
  }
};

class Relocator {
public:
  Relocator(MachineFunction &MF, const check::StackModel &Model)
      : MF(MF), Model(Model), RecordOffset(Model.recordOffset(MF)),
        Paths(MF, Model) {}
  void run();

private:
  View viewOf(const check::State &S) const;
  bool isPlainThroughout() const;
  void describeStackSlots();
  bool isLocal(const MachineInstr &Value) const;
  void adapt(MachineInstr &Value, const View &V) const;
  void follow(MachineInstr &Value, const check::State &S);
  void relocateIn(MachineBasicBlock &MBB, check::State S);

  MachineFunction &MF;
  const check::StackModel &Model;
  const int64_t RecordOffset;
  check::Trace Paths;
  /// The DBG_VALUEs now in force that use the frame, as they were at first.
  SmallVector<MachineInstr *> Open;
};
} // namespace

View Relocator::viewOf(const check::State &S) const {
  return {S.FP ? std::nullopt : std::optional(RecordOffset - S.SP),
          Paths.interpreter().holdsLocals(S)};
}

/// Whether the frame is whole from the prologue up to the epilogues.
bool Relocator::isPlainThroughout() const {
  for (const MachineBasicBlock &MBB : MF) {
    std::optional<check::State> S = Paths.onEntryTo(MBB);
    for (const MachineInstr &MI : MBB) {
      if (!S || MI.isMetaInstruction())
        continue;
      if (viewOf(*S) != View() && !MI.getFlag(MachineInstr::FrameSetup) &&
          !MI.getFlag(MachineInstr::FrameDestroy) &&
          (!MI.isReturn() || &MI == &*MBB.getFirstNonDebugInstr()))
        return false;
      Paths.interpreter().run(*S, MI);
    }
  }
  return true;
}

/// A variable that never leaves its slot has one location for the whole
/// function. This gives it one for each block instead.
void Relocator::describeStackSlots() {
  const TargetSubtargetInfo &STI = MF.getSubtarget();
  LexicalScopes Scopes;
  compat::findScopes(Scopes, MF);
  erase_if(MF.getVariableDbgInfo(), [&](const auto &Info) {
    if (!Info.Var || !Info.inStackSlot())
      return false;
    Register Base;
    int64_t Offset = STI.getFrameLowering()
                         ->getFrameIndexReference(MF, Info.getStackSlot(), Base)
                         .getFixed();
    const DIExpression *Address =
        DIExpression::prepend(Info.Expr, DIExpression::ApplyOffset, Offset);
    for (MachineBasicBlock &MBB : MF)
      if (Scopes.dominates(Info.Loc, &MBB))
        BuildMI(MBB, MBB.begin(), Info.Loc,
                STI.getInstrInfo()->get(TargetOpcode::DBG_VALUE),
                /*IsIndirect=*/true, Base, Info.Var, Address);
    return true;
  });
}

/// Otherwise it is an argument, which the caller's frame keeps safe.
bool Relocator::isLocal(const MachineInstr &Value) const {
  int64_t Offset = 0;
  SmallVector<uint64_t> Rest;
  return !Value.getDebugExpression()->extractLeadingOffset(Offset, Rest) ||
         RecordOffset + Offset < Model.EntryOffset;
}

/// Makes \p Value name \p New, which lies \p Distance below \p Old.
static void rebase(MachineInstr &Value, MCRegister Old, MCRegister New,
                   int64_t Distance) {
  SmallVector<uint64_t> Add;
  DIExpression::appendOffset(Add, Distance);
  const DIExpression *Expr = Value.getDebugExpression();
  bool IsBareRegister = !Value.isIndirectDebugValue() && !Expr->isComplex();
  for (auto [Index, MO] : enumerate(Value.debug_operands()))
    if (MO.isReg() && MO.getReg() == Old) {
      MO.setReg(New);
      Expr = DIExpression::appendOpsToArg(Expr, Add, Index, IsBareRegister);
    }
  Value.getDebugExpressionOp().setMetadata(Expr);
}

void Relocator::adapt(MachineInstr &Value, const View &V) const {
  if (!V.HoldsLocals && isLocal(Value))
    Value.setDebugValueUndef();
  else if (V.FromSP)
    rebase(Value, Model.FP, Model.SP, *V.FromSP);
}

void Relocator::follow(MachineInstr &Value, const check::State &S) {
  erase_if(Open, [&](auto *Old) { return opt::supersedes(Value, *Old); });
  if (Model.LocatesFromSP)
    rebase(Value, Model.SP, Model.FP,
           -int64_t(MF.getFrameInfo().getStackSize()) - RecordOffset);
  else if (S.FP == S.SP) // while the two are equal, LLVM may name either
    rebase(Value, Model.SP, Model.FP, 0);
  if (!Value.hasDebugOperandForReg(Model.FP))
    return;
  Open.push_back(MF.CloneMachineInstr(&Value));
  // Another register may be gone by the time that the view changes.
  if (any_of(Value.debug_operands(), [&](const MachineOperand &MO) {
        return MO.isReg() && MO.getReg() != Model.FP;
      }))
    Open.back()->setDebugValueUndef();
  adapt(Value, viewOf(S));
}

/// A block's start restates every location, so each block stands alone.
void Relocator::relocateIn(MachineBasicBlock &MBB, check::State S) {
  Open.clear();
  for (MachineInstr &MI : make_early_inc_range(MBB)) {
    if (MI.isDebugValue())
      follow(MI, S);
    if (MI.isMetaInstruction() || MI.isTerminator())
      continue;
    View Before = viewOf(S);
    Paths.interpreter().run(S, MI);
    if (View After = viewOf(S); After != Before)
      for (const MachineInstr *Value : reverse(Open))
        adapt(*MBB.insertAfter(MI.getIterator(), MF.CloneMachineInstr(Value)),
              After);
  }
}

void Relocator::run() {
  if (!Paths.isSound() || isPlainThroughout())
    return;
  describeStackSlots();
  for (MachineBasicBlock &MBB : MF)
    if (const std::optional<check::State> &S = Paths.onEntryTo(MBB))
      relocateIn(MBB, *S);
}

void opt::relocateVariables(MachineFunction &MF,
                            const check::StackModel &Model) {
  Relocator(MF, Model).run();
}
