#include "check/flow/Judgment.h"
#include "check/flow/Record.h"

using namespace llvm;

namespace fpchain::check {

void Judgment::noteSystemCall(const State &S) {
  MadeSystemCall = true;
  ThreadMayExit |= S.IsOutermost;
}

/// Whether zero in the frame register marks the end of the chain here, as it
/// does at a program's entry and in the child of clone.
bool Judgment::startsThread(NodeId N) const {
  const UnwindEntry *Entry = World.Unwind.entryAt(G.addressOf(N));
  return (Entry && Entry->EndsTheStack) || Function.Name == "_start" ||
         (Binary.EntryPc && Function.Pc == Binary.EntryPc) ||
         (MadeSystemCall && !Result.SavesFrameRegister);
}

void Judgment::checkFrame(NodeId N, State &S, const Value &Before) {
  Value &FP = S.Regs[M.FP];
  if (FP == Value::of(Value::Number, 0) && !S.isLost() && startsThread(N)) {
    FP = Value::of(Value::CallerFrame);
    S.IsOutermost = Result.LinksRecord = true;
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
    if (!FP.isCallerFrame() && !isInOtherFunction(G.addressOf(N)) &&
        !std::exchange(Result.LinksRecord, true))
      Body = S;
  } else if (!S.isLost()) {
    // A second prologue means that the path ran into another function.
    if (OnTrial != NoNode && Before.Is == Value::Stack && FP.Is == Value::Stack)
      noteNonsense();
    S.LostAt = N;
    if (S.IsSupposed && FP.Is != Value::Reloaded)
      report(*What, N, S, "");
    else if (!S.IsSupposed && !Losses.contains(N))
      Losses.insert(
          {N, {*What, explainFrame(M, S, *What), FP.Is == Value::Unknown}});
  }
}

/// The loss is a break. IsCompleted: the record has since been filled in.
void Judgment::confirmLoss(NodeId N, const State &S, bool IsCompleted) {
  if (S.IsSupposed)
    return report(Problem::UnreachedCode, N, S, "");
  Loss &L = Losses.find(S.LostAt)->second;
  if (!std::exchange(L.IsConfirmed, true) && IsCompleted &&
      (L.What == Problem::MisplacedRecord || L.What == Problem::Clobbered)) {
    L.What = Problem::EarlyLink;
    L.Message = explainFrame(M, S, L.What);
  }
}

/// Decides what the loss of the frame register means for a path that calls or
/// leaves the function. To is where it leaves for.
void Judgment::settleLoss(NodeId N, const State &S, Value To) {
  const Value &FP = S.Regs[M.FP];
  bool Leaves = G[N].Inst.Control != Flow::Call;
  Value Link = To.Is == Value::Reloaded ? To : M.returnAddress(S);
  bool IsRestored =
      Leaves && (reloadedWithReturnAddress(M, S, Link) ||
                 reloadedWithReturnAddress(M, S, M.returnAddress(S)));
  if (S.IsSupposed) {
    if (!IsRestored)
      report(Problem::UnreachedCode, N, S, "");
    return;
  }
  Loss &L = Losses.find(S.LostAt)->second;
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

bool Judgment::isOwn(const Region *R) const {
  return R == &Function ||
         any_of(Parts, [&](const Part &Other) { return Other.Code == R; });
}

void Judgment::enter(const Region *R, NodeId Jump, const State &S,
                     bool AtStart) {
  if (!isOwn(R))
    Parts.push_back({R, Jump, AtStart && R->Known != Region::Gap, M.hasFrame(S),
                     !S.isLost() && !S.Regs[M.FP].isCallerFrame()});
}

void Judgment::leave(NodeId N, const State &S, Value To) {
  const Value &SP = S.Regs[M.SP];
  Behavior &Does = Result.Does;
  bool Returns = G.isReturn(N) || To.Is == Value::ReturnAddress;
  Does.MayReturn |= To.Is != Value::Address || !G.neverReturns(To.Offset);
  if (To.Is == Value::ReturnAddress && SP.Base == EntryBase)
    Does.PoppedBytes = SP.Offset - (Arch.callsPush() ? Arch.WordBytes : 0);
  else if (Returns || S.isLost())
    Result.IsUnbalanced = true;
  if (Returns && To.Is != Value::ReturnAddress && To.Is != Value::Reloaded &&
      SP.Base == EntryBase && !S.IsOutermost)
    noteNonsense();

  std::string Name = M.Layout.register_name;
  if (S.isLost())
    settleLoss(N, S, To);
  else if (S.IsOutermost && Returns && !ThreadMayExit)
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

/// The path does what no working code would, so a guess led to it.
void Judgment::noteNonsense() {
  if (OnTrial != NoNode)
    G.disproveReturn(OnTrial);
  Result.MakesNoSense = true;
}

void Judgment::report(Problem What, NodeId N, const State &S,
                      std::string Message) {
  if (What == Problem::UnknownCode || What == Problem::NotRestored)
    noteNonsense();
  if (S.IsSupposed && describe(What).Implies >= Verdict::Undecided &&
      What != Problem::StackSwitch)
    addFinding({Problem::UnreachedCode, SupposedAt,
                "no known path leads here, and the code does not fit the "
                "function's frame"});
  else
    addFinding({What, G[N].Inst.Pc, std::move(Message)});
}

/// Whether Address was reached by a tail call, and has a verdict of its own.
bool Judgment::isInOtherFunction(uint64_t Address) const {
  return any_of(Parts, [&](const Part &Other) {
    return Other.Code->contains(Address) && Other.AtStart && !Other.WithFrame &&
           !Other.Code->IsFragment;
  });
}

/// Blames the jump for what goes wrong in another function that it enters.
void Judgment::addFinding(Finding New) {
  if (isInOtherFunction(Arch.addressOf(New.Pc)))
    return;
  for (const Part &Other : Parts) {
    if (!Other.Code->contains(Arch.addressOf(New.Pc)) || !Other.AtStart ||
        Other.Code->IsFragment)
      continue;

    if (Other.WithRecord && New.verdict() == Verdict::Breaks)
      New = {Problem::NotRestored, G[Other.Jump].Inst.Pc,
             std::string("it jumps to another function without restoring ") +
                 M.Layout.register_name};
  }
  Result.add(std::move(New));
}

void Judgment::conclude() {
  bool IsBeyondDoubt = false;
  for (auto &[N, L] : Losses) {
    const Instruction &I = G[N].Inst;
    if (L.IsConfirmed || !L.IsExplained) {
      addFinding({L.What, I.Pc, std::move(L.Message)});
      IsBeyondDoubt |= L.What == Problem::Clobbered &&
                       none_of(G.operationsOf(I), [](const Operation &Op) {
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

  for (const Part &Other : Parts)
    if (Other.Code->IsFragment || (Other.AtStart && Other.WithFrame))
      Result.Continues.push_back(Other.Code->Begin);
}

} // namespace fpchain::check
