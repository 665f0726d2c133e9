#include "check/flow/Paths.h"

using namespace llvm;

namespace fpchain::check {

/// Beyond this a function is undecided.
constexpr unsigned MaxStatesPerInstruction = 16;

NodeId Paths::seenNodeAt(uint64_t Address) {
  for (uint64_t Mode = 0; Mode <= Arch.ModeBit; ++Mode)
    if (NodeId N = G.find(Address | Mode); N != NoNode && visit(N).Seen)
      return N;
  return NoNode;
}

bool Paths::contradicts(NodeId N, const State &S) {
  const Visit &V = visit(N);
  const Value &SP = S.Regs[M.SP];
  if (!V.Seen)
    return false;
  // Only a wrong sp would crash the program. The frame register is evidence of
  // one only where the two values of sp cannot be compared.
  if (V.SP.Base == SP.Base)
    return V.SP.Offset != SP.Offset;
  return V.FP.Is != Value::Unknown && !S.isLost() && V.FP != S.Regs[M.FP];
}

void Paths::reach(NodeId N, const State &S) {
  ++G.Steps;
  Visit &V = visit(N);
  bool Contradicts = contradicts(N, S);
  if (S.IsSupposed && V.IsCertain) {
    if (Contradicts)
      Judge.report(Problem::UnreachedCode, N, S, "");
    return;
  }
  Judge.Result.IsUnbalanced |= Contradicts;
  // Below one record, sp may differ for good reasons, such as alloca in a loop.
  Contradicts &= V.FP.Is != Value::Stack || V.FP != S.Regs[M.FP];
  if (Contradicts && V.AfterCall != NoNode)
    return G.disproveReturn(V.AfterCall);
  if (Contradicts && V.CaseOf != NoNode)
    return G.disproveCase(V.CaseOf, N);

  const Instruction &I = G[N].Inst;
  bool EndsRun = I.When == Condition::Always &&
                 (I.NumOperations || I.Control != Flow::Next);
  Condition Assumed = EndsRun ? Condition::Always : S.Assumed;
  const Value &FP = S.Regs[M.FP];
  auto Queue = [&](uint32_t Index) {
    if (!std::exchange(Arrivals[Index].Queued, true))
      Work.emplace(I.Pc, Index);
  };
  unsigned Count = 0;
  for (uint32_t A = V.FirstArrival; A != NoArrival; A = Arrivals[A].Sibling) {
    State &Old = Arrivals[A].S;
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
    return Judge.report(Problem::TooComplex, N, S,
                        "too many different frames reach this instruction");
  Arrivals.push_back({{S, N}, V.FirstArrival, false});
  Arrivals.back().S.Assumed = Assumed;
  Queue(V.FirstArrival = Arrivals.size() - 1);
}

const Position *Paths::takeNext() {
  if (Work.empty())
    return nullptr;
  Arrival &A = Arrivals[Work.top().second];
  Work.pop();
  A.Queued = false;
  return &A;
}

void Paths::noteData(Range Data) {
  unsigned Unit = Arch.InstructionAlignment;
  for (uint64_t At = alignDown(Data.Begin, Unit); At < Data.End; At += Unit)
    if (G.Literals.insert(At).second && Unit > 1 && At != Function.Begin)
      G.HasChanged |= seenNodeAt(At) != NoNode;
}

} // namespace fpchain::check
