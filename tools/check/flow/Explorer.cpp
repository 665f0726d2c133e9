#include "check/flow/Explorer.h"

using namespace llvm;

namespace fpchain::check {

// Beyond these limits a function is undecided.
constexpr unsigned MaxStatesPerInstruction = 16;
constexpr unsigned MaxStepsPerInstruction = 1000;

Analysis Explorer::explore(CalleePops NewModel) {
  Model = NewModel;
  Steps = 0;
  do {
    P = Pass();
    P.Visits.resize(Nodes.size());
    P.Result.Does.MayReturn = false;
    reach(nodeAt(Function.Pc, &Function), M.entryState());
    while (!P.MustRestart && step())
      if (Steps > MaxStepsPerInstruction * (Nodes.size() + 100)) {
        addFinding({Problem::TooComplex, Function.Pc,
                    "its paths did not settle within the limit on steps"});
        return conclude();
      }
  } while (P.MustRestart);
  judgeUnknownJumps();
  return conclude();
}

/// Does the most certain piece of the work that is left, if there is any.
bool Explorer::step() {
  ++Steps;
  if (!P.Work.empty()) {
    Arrival &A = P.Arrivals[P.Work.top().second];
    P.Work.pop();
    A.Queued = false;
    walk(A.At, A.S);
    return true;
  }
  if (resumeAfterCall(P.LikelyReturns, /*IsUnlikely=*/false))
    return true;
  if (!P.Dispatches.empty()) {
    if (!takeCase(P.Dispatches.back()))
      P.Dispatches.pop_back();
    return true;
  }
  if (!P.UnknownJumps.empty()) {
    Departure Jump = std::move(P.UnknownJumps.back());
    P.UnknownJumps.pop_back();
    jumpToLabels(Jump);
    return true;
  }
  P.OnTrial = NoNode;
  if (takeOtherEntry() ||
      resumeAfterCall(P.UnlikelyReturns, /*IsUnlikely=*/true) ||
      supposeUnreached(Function))
    return true;
  return any_of(P.Parts, [&](const Part &Other) {
    return Other.Code->IsFragment && supposeUnreached(*Other.Code);
  });
}

NodeId Explorer::nodeAt(uint64_t Pc, const Region *In) {
  auto [Found, IsNew] = NodeOfPc.try_emplace(Pc, Nodes.size());
  if (IsNew) {
    Nodes.push_back({Code.lift(Pc, Operations), In});
    P.Visits.emplace_back();
  }
  return Found->second;
}

NodeId Explorer::seenNodeAt(uint64_t Address) const {
  for (uint64_t Mode = 0; Mode <= Arch.ModeBit; ++Mode)
    if (auto Found = NodeOfPc.find(Address | Mode);
        Found != NodeOfPc.end() && P.Visits[Found->second].Seen)
      return Found->second;
  return NoNode;
}

/// Runs straight-line code, until it ends or meets paths from elsewhere.
void Explorer::walk(NodeId N, State S) {
  while (!P.MustRestart) {
    ++Steps;
    // Code that is unreachable in the source may run into a literal pool.
    if (Arch.InstructionAlignment > 1 && N && Literals.contains(addressOf(N)))
      return;
    if (Visit &V = P.Visits[N]; !V.Seen) {
      V.SP = S.Regs[M.SP];
      V.FP = S.isLost() ? Value() : S.Regs[M.FP];
      V.Seen = true;
      V.IsCertain = !S.IsSupposed;
    }
    // A loop must settle before its exit is taken, or its first round would
    // pass for its last.
    const Instruction &I = Nodes[N].Inst;
    bool Loops = I.Control == Flow::Jump && I.Via == NoReg && I.Target <= I.Pc;
    if (enterConditional(N, S) && !execute(N, S))
      return;
    N = successor(N, S);
    if (N == NoNode)
      return;
    if (Loops || P.Visits[N].FirstArrival != None ||
        S.Assumed != Condition::Always ||
        (S.IsSupposed && P.Visits[N].IsCertain))
      return reach(N, S);
  }
}

/// Sends the executions that S does not stand for any longer on their way.
/// Returns whether the instruction takes effect in the rest.
bool Explorer::enterConditional(NodeId N, State &S) {
  Instruction I = Nodes[N].Inst;
  if (I.When == Condition::Always || I.When == S.Assumed)
    return true;
  if (negated(I.When) == S.Assumed)
    return false;
  State Other = S;
  if (I.Control == Flow::Jump && I.Via == NoReg) {
    Other.assume(I.When);
    Other.Assumed = Condition::Always;
    jump(N, Other, I.Target);
    S.assume(negated(I.When));
    return false;
  }
  Other.assume(Other.Assumed = negated(I.When));
  if (NodeId Next = successor(N, Other); Next != NoNode)
    reach(Next, Other);
  S.assume(S.Assumed = I.When);
  return true;
}

/// Returns whether control goes on to the next instruction.
bool Explorer::execute(NodeId N, State &S) {
  Instruction I = Nodes[N].Inst;
  if (I.SetsFlags)
    S.Compared = NoReg;
  if (I.SetsFlags || I.Control != Flow::Next)
    S.Assumed = Condition::Always;
  P.MadeSystemCall |= I.IsSystemCall;
  P.ThreadMayExit |= I.IsSystemCall && S.IsOutermost;

  Value Before = S.Regs[M.FP];
  Effects Did = M.run(S, operationsOf(I), N);
  P.Result.SavesFrameRegister |= Did.SavedCallerFrame;
  if (Did.Literal.End)
    noteData(Did.Literal);
  if (I.Control == Flow::Next && Function.contains(I.Target))
    reach(nodeAt(I.Target, &Function), M.entryState());
  if (Nodes[N].In->contains(Did.TookAddress))
    P.Labels.insert(Did.TookAddress);
  // Only a prologue saves the link register: this is the next function.
  if (Did.SavedLinkOf != NoNode && Nodes[N].In->Known != Region::Sized)
    disproveReturn(Did.SavedLinkOf);
  if (Did.WroteCallerRecord && !S.IsOutermost) {
    noteNonsense();
    report(Problem::OverwrittenRecord, N, S,
           "it writes to its caller's record");
  }
  if (Did.TouchedFrame) {
    checkFrame(N, S, Before);
    // If sp is later computed from this, that is no switch of stacks.
    if (S.Regs[M.FP].Is == Value::Unknown)
      S.Regs[M.FP] =
          Value::of(Value::SomeStack, 0, unsigned(Origin::FrameRegister));
  }

  Value To =
      I.Via == NoReg ? Value::of(Value::Address, I.Target) : M.read(S, I.Via);
  switch (I.Control) {
  case Flow::Next:
    return true;
  case Flow::Call:
    call(N, S, To);
    break;
  case Flow::Jump:
  case Flow::Return:
    I.Via == NoReg ? jump(N, S, I.Target) : jumpIndirect(N, S, To);
    break;
  case Flow::Invalid:
    report(Problem::UnknownCode, N, S, "these bytes are not an instruction");
    break;
  case Flow::Trap:
    break;
  }
  return false;
}

NodeId Explorer::successor(NodeId N, const State &S) {
  if (Nodes[N].Next == NoNode) {
    uint64_t Pc = Nodes[N].Inst.nextPc();
    if (!Nodes[N].In->contains(Arch.addressOf(Pc))) {
      fallOff(N, S);
      return NoNode;
    }
    NodeId Next = nodeAt(Pc, Nodes[N].In);
    Nodes[N].Next = Next;
  }
  return Nodes[N].Next;
}

bool Explorer::contradicts(NodeId N, const State &S) const {
  const Visit &V = P.Visits[N];
  const Value &SP = S.Regs[M.SP];
  if (!V.Seen)
    return false;
  // Only a wrong sp would crash the program. The frame register is evidence of
  // one only where the two values of sp cannot be compared.
  if (V.SP.Base == SP.Base)
    return V.SP.Offset != SP.Offset;
  return V.FP.Is != Value::Unknown && !S.isLost() && V.FP != S.Regs[M.FP];
}

void Explorer::disproveReturn(NodeId Call) {
  P.MustRestart |= !std::exchange(Nodes[Call].NeverReturns, true);
}

/// The path does what no working code would, so a guess led to it.
void Explorer::noteNonsense() {
  if (P.OnTrial != NoNode)
    disproveReturn(P.OnTrial);
  P.Result.MakesNoSense = true;
}

void Explorer::reach(NodeId N, const State &S) {
  ++Steps;
  Visit &V = P.Visits[N];
  bool Contradicts = contradicts(N, S);
  if (S.IsSupposed && V.IsCertain) {
    if (Contradicts)
      report(Problem::UnreachedCode, N, S, "");
    return;
  }
  P.Result.IsUnbalanced |= Contradicts;
  // Below one record, sp may differ for good reasons, such as alloca in a loop.
  Contradicts &= V.FP.Is != Value::Stack || V.FP != S.Regs[M.FP];
  if (Contradicts && V.AfterCall != NoNode)
    return disproveReturn(V.AfterCall);
  if (Contradicts && V.CaseOf != NoNode) {
    DisprovedCases.insert({V.CaseOf, N});
    P.MustRestart = true;
    return;
  }

  const Instruction &I = Nodes[N].Inst;
  bool EndsRun = I.When == Condition::Always &&
                 (I.NumOperations || I.Control != Flow::Next);
  Condition Assumed = EndsRun ? Condition::Always : S.Assumed;
  const Value &FP = S.Regs[M.FP];
  auto Queue = [&](uint32_t Index) {
    if (!std::exchange(P.Arrivals[Index].Queued, true))
      P.Work.emplace(I.Pc, Index);
  };
  unsigned Count = 0;
  for (uint32_t A = V.FirstArrival; A != None; A = P.Arrivals[A].Sibling) {
    State &Old = P.Arrivals[A].S;
    const Value &OldFP = Old.Regs[M.FP];
    bool BothHoldData = S.isLost() && Old.isLost() &&
                        FP.Is != Value::Reloaded && OldFP.Is != Value::Reloaded;
    if ((BothHoldData || (OldFP == FP && Old.LostAt == S.LostAt)) &&
        Old.Assumed == Assumed && Old.IsSupposed == S.IsSupposed &&
        Old.IsOutermost == S.IsOutermost) {
      if (Old.join(S, M.SP, N))
        Queue(A);
      return;
    }
    ++Count;
  }
  if (Count == MaxStatesPerInstruction)
    return report(Problem::TooComplex, N, S,
                  "too many different frames reach this instruction");
  P.Arrivals.push_back({S, N, V.FirstArrival, false});
  P.Arrivals.back().S.Assumed = Assumed;
  Queue(V.FirstArrival = P.Arrivals.size() - 1);
}

void Explorer::noteData(Range Data) {
  unsigned Unit = Arch.InstructionAlignment;
  for (uint64_t At = alignDown(Data.Begin, Unit); At < Data.End; At += Unit)
    if (Literals.insert(At).second && Unit > 1 && At != Function.Begin)
      P.MustRestart |= seenNodeAt(At) != NoNode;
}

bool Explorer::isData(uint64_t Address) const {
  return Literals.contains(Address) || findRange(Binary.DataInCode, Address);
}

} // namespace fpchain::check
