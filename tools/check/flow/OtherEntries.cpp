#include "check/flow/Edges.h"

using namespace llvm;

namespace fpchain::check {

bool OtherEntries::takeNamed() {
  while (NextEntry < Function.OtherEntries.size()) {
    uint64_t Pc = Function.OtherEntries[NextEntry++];
    if (P.seenNodeAt(Arch.addressOf(Pc)) == NoNode) {
      P.reach(G.nodeAt(Pc, &Function), M.entryState());
      return true;
    }
  }
  return false;
}

bool OtherEntries::suppose() {
  return supposeIn(Function) ||
         any_of(Judge.parts(), [&](const Judgment::Part &Other) {
           return Other.Code->IsFragment && supposeIn(*Other.Code);
         });
}

/// Finds the next code in R that no path has reached: it is dead, or it is
/// entered in a way that does not show, as by __builtin_longjmp or a signal
/// that throws. It must be sound in the frame that the function's body has.
bool OtherEntries::supposeIn(const Region &R) {
  if (R.Known != Region::Sized)
    return false;
  uint64_t &At = SearchedUpTo.try_emplace(&R, R.Begin).first->second;
  for (uint64_t Pc = R.Pc; At < R.End;) {
    if (NodeId N = P.seenNodeAt(At); N != NoNode) {
      Pc = G[N].Inst.Pc;
      At += G[N].Inst.Size;
      continue;
    }
    if (G.Literals.contains(At)) {
      At += Arch.InstructionAlignment;
      continue;
    }
    uint64_t Start = skipFiller(Binary, G.Code, {At, R.End}, Pc);
    if (uint64_t Next = Start == R.End ? Start : Arch.addressOf(Start);
        Next != At) {
      At = Next;
      continue;
    }
    NodeId N = G.nodeAt(Start, &R);
    const Instruction &I = G[N].Inst;
    At = G.addressOf(N) + I.Size;
    bool Rejoins = I.Control == Flow::Jump && I.When == Condition::Always &&
                   I.Via == NoReg && R.contains(Arch.addressOf(I.Target));
    if (I.Control == Flow::Trap || Rejoins)
      continue;

    State S = Judge.Body ? *Judge.Body : M.entryState();
    for (Reg Other = 0; Other < NumRegs; ++Other)
      if (Other != M.FP && S.Regs[Other].Is != Value::ReturnAddress)
        S.Regs[Other] = Value();
    S.rebase(M.SP, baseBefore(N, Origin::OwnStack));
    S.Assumed = Condition::Always;
    S.Compared = NoReg;
    S.IsSupposed = Judge.HasUnreachedCode = true;
    Judge.SupposedAt = Start;
    P.reach(N, S);
    return true;
  }
  return false;
}

} // namespace fpchain::check
