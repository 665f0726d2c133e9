#include "check/flow/Edges.h"
#include "check/flow/Record.h"

using namespace llvm;

namespace fpchain::check {

/// These are called before the prologue by design.
static bool namesPrologueHelper(StringRef Name) {
  return Name == "__fentry__" || Name.starts_with("__morestack") ||
         Name.starts_with("runtime.morestack") ||
         Name.starts_with("__x86.get_pc_thunk.");
}

/// LLVM's outliner may move the instruction that links a record into a function
/// of its own. Runs the callee in place, if it is such straight-line code.
bool Calls::runOutlinedLink(NodeId Call, State &S, const Region *In,
                            uint64_t Pc) {
  constexpr unsigned Longest = 32;
  if (Arch.callsPush() || !S.Regs[M.FP].isCallerFrame() ||
      none_of(S.Slots,
              [](const Slot &Word) { return Word.Holds.isCallerFrame(); }))
    return false;
  State After = S;
  After.Regs[Arch.LinkRegister] = Value();
  for (unsigned Count = 0; Count < Longest && In->contains(Arch.addressOf(Pc));
       ++Count) {
    const Instruction I = G[G.nodeAt(Pc, In)].Inst;
    if (I.When != Condition::Always || I.Control == Flow::Call)
      return false;
    M.run(After, G.operationsOf(I), Call);
    if (I.Control != Flow::Next) {
      if (After.Regs[M.FP].isCallerFrame() ||
          judgeFrame(M, After, /*WasLinked=*/false))
        return false;
      Value Before = std::exchange(S, After).Regs[M.FP];
      Judge.checkFrame(Call, S, Before);
      Judge.Result.Continues.push_back(In->Begin);
      return true;
    }
    Pc = I.nextPc();
  }
  return false;
}

void Calls::call(NodeId N, State &S, Value Callee) {
  std::optional<uint64_t> Address;
  bool IsLocal = false;
  if (Callee.Is == Value::Address) {
    uint64_t Pc = Callee.Offset;
    Address = Arch.addressOf(Pc);
    const Region *R = World.Map.regionAt(*Address);
    IsLocal = R == G[N].In && R->Known == Region::Sized &&
              *Address != R->Begin && !Binary.isFunctionSymbol(*Address);
    // Thumb-1 has no other jump that spans more than 2 KB.
    if (IsLocal && Pc & Arch.ModeBit &&
        AbsoluteDifference(Pc, G[N].Inst.Pc) > 2040)
      return Direct.jump(N, S, Pc);
    if (R && !IsLocal && runOutlinedLink(N, S, R, Pc))
      R = nullptr;
    if (IsLocal)
      P.reach(G.nodeAt(Pc, R), M.entryState());
    else if (R && (R->Begin != *Address || R->Known == Region::Gap ||
                   R->IsGuess || R->HasGuessedMode))
      Judge.Result.Discovered.push_back(Pc);
    if (R)
      Judge.Result.Callees.push_back(Pc);
  }

  bool IsHelper = Address && S.Regs[M.FP].isCallerFrame() &&
                  namesPrologueHelper(G.calleeName(*Address));
  if (S.isLost())
    Judge.settleLoss(N, S, Value());
  else if (S.Regs[M.FP].isCallerFrame() && !IsLocal && !S.IsOutermost &&
           !G[N].Inst.IsSystemCall && !IsHelper)
    Judge.report(
        Problem::CallWithoutRecord, N, S,
        "it calls with no record of its own, so its caller is skipped");
  if (!Judge.Body && !S.isLost())
    Judge.Body = S;

  M.returnFromCall(S, N);
  // Go's is handed the return address in another register, and puts it back.
  if (IsHelper && Binary.IsGo && !Arch.callsPush())
    S.Regs[Arch.LinkRegister] = Value::of(Value::ReturnAddress);
  Judge.checkFrame(N, S, Value(S.Regs[M.FP]));
  land(N, S);
  NodeId Site = G[N].NeverReturns ? NoNode : G.returnSite(N);
  if (Site == NoNode)
    return;
  popArguments(N, S, Address);
  if (P.visit(N).Returns && !P.contradicts(Site, S))
    return P.reach(Site, S);
  // Where no size is known, aligned code may be the next function.
  bool MayBeFunction = G[N].In->Known != Region::Sized && Arch.callsPush() &&
                       G.addressOf(Site) % 16 == 0 &&
                       G[Site].Inst.Pc >= G[N].Inst.nextPc();
  bool IsUnlikely = MayBeFunction || (Address && G.neverReturns(*Address));
  (IsUnlikely ? UnlikelyReturns : LikelyReturns)
      .emplace(G[N].Inst.Pc, AfterCalls.size());
  AfterCalls.push_back({std::move(S), N});
}

bool Calls::resume(bool IsUnlikely) {
  LowestFirst &Queue = IsUnlikely ? UnlikelyReturns : LikelyReturns;
  if (Queue.empty())
    return false;
  const Position &After = AfterCalls[Queue.top().second];
  Queue.pop();
  NodeId Site = G.returnSite(After.Node);
  if (Site == NoNode)
    return true;
  bool IsSeen = P.visit(Site).Seen;
  if (P.contradicts(Site, After.S)) {
    Judge.Result.IsUnbalanced |= !IsUnlikely;
  } else if (!IsUnlikely || !IsSeen) {
    if (IsUnlikely)
      Judge.OnTrial = After.Node;
    P.visit(After.Node).Returns = true;
    P.reach(Site, After.S);
    if (!IsSeen)
      P.visit(Site).AfterCall = After.Node;
  }
  return true;
}

void Calls::popArguments(NodeId N, State &S, std::optional<uint64_t> Callee) {
  if (Model == CalleePops::Nothing)
    return;
  Value &SP = S.Regs[M.SP];
  if (Callee && Binary.isCode(*Callee)) {
    if (auto Bytes = World.Behaviors.lookup(*Callee).PoppedBytes) {
      SP = SP.plus(*Bytes);
      return;
    }
  } else if (auto Found = Binary.Imports.find(Callee.value_or(0));
             Found != Binary.Imports.end() && Found->second.IsVersioned &&
             World.Layout != FPCHAIN_LAYOUT_I386) {
    return; // A system library has C's convention, which pops only on i386.
  }
  if (Model == CalleePops::Anything)
    return S.rebase(M.SP, baseAfter(N, SP.origin()));

  const Region *In = G[N].In;
  for (int Ahead = 0; Ahead < 4; ++Ahead) {
    uint64_t Pc = G[N].Inst.nextPc();
    if (!In->contains(Arch.addressOf(Pc)))
      return;
    N = G.nodeAt(Pc, In);
    const Instruction &I = G[N].Inst;
    if (I.Control != Flow::Next)
      return;
    for (const Operation &Op : G.operationsOf(I)) {
      if (Op.Dst != M.SP)
        continue;
      if (I.NumOperations == 1 && Op.What == Operation::Add && Op.A == M.SP &&
          Op.B == NoReg && Op.Imm < 0)
        SP = SP.plus(-uint64_t(Op.Imm));
      return;
    }
  }
}

/// Follows an exception from a call to its landing pad.
void Calls::land(NodeId Call, const State &After) {
  auto Landing = G.landingOf(Call);
  if (!Landing)
    return;
  auto [Pad, PoppedBytes] = *Landing;
  const Region *In = World.Map.regionAt(Pad);
  if (!In)
    return;
  State S = After;
  S.Regs[M.SP] = S.Regs[M.SP].plus(PoppedBytes);
  Judge.enter(In, Call, S, Pad == In->Begin);
  P.reach(G.nodeAt(Pad | (G[Call].Inst.Pc & Arch.ModeBit), In), S);
}

} // namespace fpchain::check
