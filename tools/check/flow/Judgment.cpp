// The tests that a path must pass, after each instruction and where it leaves
// the function, and the findings that come of them.
#include "check/flow/Explorer.h"

using namespace llvm;

namespace fpchain::check {

/// Whether zero in the frame register marks the end of the chain here, as it
/// does at a program's entry and in the child of clone.
bool Explorer::startsThread(NodeId N) const {
  const UnwindEntry *Entry = World.Unwind.entryAt(addressOf(N));
  return (Entry && Entry->EndsTheStack) || Function.Name == "_start" ||
         (Binary.EntryPc && Function.Pc == Binary.EntryPc) ||
         (P.MadeSystemCall && !P.Result.SavesFrameRegister);
}

void Explorer::checkFrame(NodeId N, State &S, const Value &Before) {
  Value &FP = S.Regs[M.FP];
  if (FP == Value::of(Value::Number, 0) && !S.isLost() && startsThread(N)) {
    FP = Value::of(Value::CallerFrame);
    S.IsOutermost = P.Result.LinksRecord = true;
  }
  // A reload may prove to be the epilogue's, but only if it is the sole change.
  if (S.isLost() && FP != Before &&
      (FP.Is == Value::Reloaded || Before.Is == Value::Reloaded))
    confirmLoss(N, S, /*IsCompleted=*/false);
  // Once the register holds data, only the caller's value or a record matters.
  if (S.isLost() && FP.Is != Value::CallerFrame && FP.Is != Value::Stack)
    return;
  std::optional<Problem> What = judgeFrame(M, S, !S.isLost() && FP == Before);
  if (!What) {
    if (S.isLost())
      confirmLoss(N, S, /*IsCompleted=*/FP == Before);
    S.LostAt = NoNode;
    if (!FP.isCallerFrame() && !isInOtherFunction(addressOf(N)) &&
        !std::exchange(P.Result.LinksRecord, true))
      P.Body = S;
  } else if (!S.isLost()) {
    // A second prologue means that the path ran into another function.
    if (P.OnTrial != NoNode && Before.Is == Value::Stack &&
        FP.Is == Value::Stack)
      noteNonsense();
    S.LostAt = N;
    if (S.IsSupposed && FP.Is != Value::Reloaded)
      report(*What, N, S, "");
    else if (!S.IsSupposed && !P.Losses.contains(N))
      P.Losses.insert(
          {N, {*What, explainFrame(M, S, *What), FP.Is == Value::Unknown}});
  }
}

/// The loss is a break. IsCompleted: the record has since been filled in.
void Explorer::confirmLoss(NodeId N, const State &S, bool IsCompleted) {
  if (S.IsSupposed)
    return report(Problem::UnreachedCode, N, S, "");
  Loss &L = P.Losses.find(S.LostAt)->second;
  if (!std::exchange(L.IsConfirmed, true) && IsCompleted &&
      (L.What == Problem::MisplacedRecord || L.What == Problem::Clobbered)) {
    L.What = Problem::EarlyLink;
    L.Message = explainFrame(M, S, L.What);
  }
}

/// Decides what the loss of the frame register means for a path that calls or
/// leaves the function. To is where it leaves for.
void Explorer::settleLoss(NodeId N, const State &S, Value To) {
  const Value &FP = S.Regs[M.FP];
  bool Leaves = Nodes[N].Inst.Control != Flow::Call;
  Value Link = To.Is == Value::Reloaded ? To : M.returnAddress(S);
  bool IsRestored =
      Leaves && (reloadedWithReturnAddress(M, S, Link) ||
                 reloadedWithReturnAddress(M, S, M.returnAddress(S)));
  if (S.IsSupposed) {
    if (!IsRestored)
      report(Problem::UnreachedCode, N, S, "");
    return;
  }
  Loss &L = P.Losses.find(S.LostAt)->second;
  if (IsRestored) {
    L.IsExplained = true;
  } else if (L.MayBeSavedContext &&
             S.Regs[M.SP].origin() == Origin::Elsewhere) {
    L.IsExplained = true;
    L.Doubt = Problem::StackSwitch;
  } else if (Leaves && FP.Is == Value::Reloaded &&
             (Link.Is != Value::Reloaded || Link.Base != FP.Base)) {
    L.IsExplained = true;
    L.Doubt = Problem::UnknownStack;
  } else {
    confirmLoss(N, S, !Leaves && callCompletesRecord(M, S));
  }
}

/// On ARM, a return may be a load of the pc that also moves sp.
bool Explorer::isReturn(NodeId N) const {
  const Instruction &I = Nodes[N].Inst;
  return I.Control == Flow::Return ||
         (I.Control == Flow::Jump &&
          any_of(operationsOf(I),
                 [&](const Operation &Op) { return Op.Dst == M.SP; }));
}

void Explorer::leave(NodeId N, const State &S, Value To) {
  const Value &SP = S.Regs[M.SP];
  Behavior &Does = P.Result.Does;
  bool Returns = isReturn(N) || To.Is == Value::ReturnAddress;
  Does.MayReturn |= To.Is != Value::Address || !neverReturns(To.Offset);
  if (To.Is == Value::ReturnAddress && SP.Base == EntryBase)
    Does.PoppedBytes = SP.Offset - (Arch.callsPush() ? Arch.WordBytes : 0);
  else if (Returns || S.isLost())
    P.Result.IsUnbalanced = true;
  if (Returns && To.Is != Value::ReturnAddress && To.Is != Value::Reloaded &&
      SP.Base == EntryBase && !S.IsOutermost)
    noteNonsense();

  std::string Name = M.Layout.register_name;
  if (S.isLost())
    settleLoss(N, S, To);
  else if (S.IsOutermost && Returns && !P.ThreadMayExit)
    report(Problem::NotRestored, N, S, "it returns with zero in " + Name);
  else if (SP.origin() == Origin::Elsewhere && !S.IsOutermost &&
           !(To.Is == Value::ReturnAddress && S.Regs[M.FP].isCallerFrame()))
    report(Problem::StackSwitch, N, S,
           "it leaves with a new stack pointer and the old " + Name);
  else if (!S.Regs[M.FP].isCallerFrame())
    report(
        Problem::NotRestored, N, S,
        std::string(Returns ? "it returns" : "it jumps to another function") +
            " while " + Name + " still points at its own record");
}

void Explorer::report(Problem What, NodeId N, const State &S,
                      std::string Message) {
  if (What == Problem::UnknownCode || What == Problem::NotRestored)
    noteNonsense();
  if (S.IsSupposed && describe(What).Implies >= Verdict::Undecided &&
      What != Problem::StackSwitch)
    addFinding({Problem::UnreachedCode, P.SupposedAt,
                "no known path leads here, and the code does not fit the "
                "function's frame"});
  else
    addFinding({What, Nodes[N].Inst.Pc, std::move(Message)});
}

/// Whether Address was reached by a tail call, and has a verdict of its own.
bool Explorer::isInOtherFunction(uint64_t Address) const {
  return any_of(P.Parts, [&](const Part &Other) {
    return Other.Code->contains(Address) && Other.AtStart && !Other.WithFrame &&
           !Other.Code->IsFragment;
  });
}

/// Blames the jump for what goes wrong in another function that it enters.
void Explorer::addFinding(Finding New) {
  if (isInOtherFunction(Arch.addressOf(New.Pc)))
    return;
  for (const Part &Other : P.Parts) {
    if (!Other.Code->contains(Arch.addressOf(New.Pc)) || !Other.AtStart ||
        Other.Code->IsFragment)
      continue;

    if (Other.WithRecord && New.verdict() == Verdict::Breaks)
      New = {Problem::NotRestored, Nodes[Other.Jump].Inst.Pc,
             std::string("it jumps to another function without restoring ") +
                 M.Layout.register_name};
  }
  P.Result.add(std::move(New));
}

Analysis Explorer::conclude() {
  Analysis &Result = P.Result;
  bool IsBeyondDoubt = false;
  for (auto &[N, L] : P.Losses) {
    const Instruction &I = Nodes[N].Inst;
    if (L.IsConfirmed || !L.IsExplained) {
      addFinding({L.What, I.Pc, std::move(L.Message)});
      IsBeyondDoubt |= L.What == Problem::Clobbered &&
                       none_of(operationsOf(I), [](const Operation &Op) {
                         return Op.What == Operation::Load;
                       });
    } else if (L.Doubt) {
      addFinding(
          {*L.Doubt, I.Pc,
           M.Layout.register_name +
               std::string(L.Doubt == Problem::StackSwitch
                               ? " and the stack pointer are loaded from "
                                 "a saved context, as by longjmp"
                               : " is reloaded from a place on the stack "
                                 "that is not known")});
    }
  }
  Result.IsUnbalanced &= !IsBeyondDoubt;
  Result.Does.MayReturn |= any_of(Result.Findings, [](const Finding &F) {
    return F.verdict() == Verdict::Undecided;
  });

  for (const Part &Other : P.Parts)
    if (Other.Code->IsFragment || (Other.AtStart && Other.WithFrame))
      Result.Continues.push_back(Other.Code->Begin);
  for (NodeId N = 0; N < Nodes.size(); ++N)
    if ((P.Visits[N].Seen || Nodes[N].IsBypassed) &&
        Nodes[N].In->Known != Region::Sized)
      Result.Covered.push_back(
          {addressOf(N), addressOf(N) + Nodes[N].Inst.Size});
  for (uint64_t At : Literals)
    if (!Function.contains(At) || Function.Known != Region::Sized)
      Result.Covered.push_back({At, At + Arch.InstructionAlignment});
  mergeRanges(Result.Covered);
  Result.Covered.shrink_to_fit();
  for (auto *Pcs : {&Result.Callees, &Result.Discovered}) {
    sort(*Pcs);
    Pcs->erase(unique(*Pcs), Pcs->end());
    Pcs->shrink_to_fit();
  }
  return std::move(Result);
}

} // namespace fpchain::check
