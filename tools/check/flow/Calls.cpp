// Calls, and where they return or throw to. A callee is assumed to preserve the
// frame register: it has a verdict of its own.
#include "check/flow/Explorer.h"

#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace fpchain::check {

/// Only a hint: code that nothing but such a return reaches is still judged.
static bool namesNoReturn(StringRef Name) {
  static const StringSet<> Known = {"abort",
                                    "exit",
                                    "_exit",
                                    "_Exit",
                                    "quick_exit",
                                    "pthread_exit",
                                    "longjmp",
                                    "_longjmp",
                                    "siglongjmp",
                                    "__longjmp_chk",
                                    "__assert_fail",
                                    "__stack_chk_fail",
                                    "__chk_fail",
                                    "_Unwind_Resume",
                                    "__cxa_throw",
                                    "__cxa_rethrow",
                                    "__cxa_end_cleanup",
                                    "__cxa_bad_cast",
                                    "__cxa_bad_typeid",
                                    "_ZSt9terminatev"};
  return Known.contains(Name) ||
         (Name.starts_with("_ZSt") && Name.contains("__throw_"));
}

/// These are called before the prologue by design.
static bool namesPrologueHelper(StringRef Name) {
  return Name == "__fentry__" || Name.starts_with("__morestack") ||
         Name.starts_with("runtime.morestack") ||
         Name.starts_with("__x86.get_pc_thunk.");
}

StringRef Explorer::calleeName(uint64_t Address) const {
  if (const Region *R = World.Map.regionAt(Address))
    return R->Begin == Address ? R->Name : "";
  auto Found = Binary.Imports.find(Address);
  return Found == Binary.Imports.end() ? "" : Found->second.Name;
}

bool Explorer::neverReturns(uint64_t Address) const {
  return namesNoReturn(calleeName(Address)) ||
         (!World.Behaviors.empty() && Binary.isCode(Address) &&
          !World.Behaviors.lookup(Address).MayReturn);
}

/// LLVM's outliner may move the instruction that links a record into a function
/// of its own. Runs the callee in place, if it is such straight-line code.
bool Explorer::runOutlinedLink(NodeId Call, State &S, const Region *In,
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
    const Instruction I = Nodes[nodeAt(Pc, In)].Inst;
    if (I.When != Condition::Always || I.Control == Flow::Call)
      return false;
    M.run(After, operationsOf(I), Call);
    if (I.Control != Flow::Next) {
      if (After.Regs[M.FP].isCallerFrame() ||
          judgeFrame(M, After, /*WasLinked=*/false))
        return false;
      Value Before = std::exchange(S, After).Regs[M.FP];
      checkFrame(Call, S, Before);
      P.Result.Continues.push_back(In->Begin);
      return true;
    }
    Pc = I.nextPc();
  }
  return false;
}

void Explorer::call(NodeId N, State &S, Value Callee) {
  std::optional<uint64_t> Address;
  bool IsLocal = false;
  if (Callee.Is == Value::Address) {
    uint64_t Pc = Callee.Offset;
    Address = Arch.addressOf(Pc);
    const Region *R = World.Map.regionAt(*Address);
    IsLocal = R == Nodes[N].In && R->Known == Region::Sized &&
              *Address != R->Begin && !Binary.isFunctionSymbol(*Address);
    // Thumb-1 has no other jump that spans more than 2 KB.
    if (IsLocal && Pc & Arch.ModeBit &&
        AbsoluteDifference(Pc, Nodes[N].Inst.Pc) > 2040)
      return jump(N, S, Pc);
    if (R && !IsLocal && runOutlinedLink(N, S, R, Pc))
      R = nullptr;
    if (IsLocal)
      reach(nodeAt(Pc, R), M.entryState());
    else if (R && (R->Begin != *Address || R->Known == Region::Gap ||
                   R->IsGuess || R->HasGuessedMode))
      P.Result.Discovered.push_back(Pc);
    if (R)
      P.Result.Callees.push_back(Pc);
  }

  bool IsHelper = Address && S.Regs[M.FP].isCallerFrame() &&
                  namesPrologueHelper(calleeName(*Address));
  if (S.isLost())
    settleLoss(N, S, Value());
  else if (S.Regs[M.FP].isCallerFrame() && !IsLocal && !S.IsOutermost &&
           !Nodes[N].Inst.IsSystemCall && !IsHelper)
    report(Problem::CallWithoutRecord, N, S,
           "it calls with no record of its own, so its caller is skipped");
  if (!P.Body && !S.isLost())
    P.Body = S;

  M.returnFromCall(S, N);
  // Go's is handed the return address in another register, and puts it back.
  if (IsHelper && Binary.IsGo && !Arch.callsPush())
    S.Regs[Arch.LinkRegister] = Value::of(Value::ReturnAddress);
  checkFrame(N, S, Value(S.Regs[M.FP]));
  land(N, S);
  NodeId Site = Nodes[N].NeverReturns ? NoNode : returnSite(N);
  if (Site == NoNode)
    return;
  popArguments(N, S, Address);
  if (P.Visits[N].Returns && !contradicts(Site, S))
    return reach(Site, S);
  // Where no size is known, aligned code may be the next function.
  bool MayBeFunction = Nodes[N].In->Known != Region::Sized &&
                       Arch.callsPush() && addressOf(Site) % 16 == 0 &&
                       Nodes[Site].Inst.Pc >= Nodes[N].Inst.nextPc();
  bool IsUnlikely = MayBeFunction || (Address && neverReturns(*Address));
  (IsUnlikely ? P.UnlikelyReturns : P.LikelyReturns)
      .emplace(Nodes[N].Inst.Pc, P.AfterCalls.size());
  P.AfterCalls.push_back({std::move(S), N});
}

/// Where execution goes on after a call, if anywhere. A call that does not
/// return may be followed by alignment, or by a jump to an empty block.
NodeId Explorer::returnSite(NodeId Call) {
  const Region *In = Nodes[Call].In;
  NodeId N = Call, First = NoNode;
  do {
    uint64_t Pc = Nodes[N].Inst.nextPc(), Address = Arch.addressOf(Pc);
    if (!In->contains(Address) || isData(Address))
      return NoNode;
    N = nodeAt(Pc, In);
    if (Nodes[N].Inst.IsBreakpoint)
      return NoNode;
    First = First == NoNode ? N : First;
  } while (Nodes[N].Inst.IsPadding);

  // Any other nop is meant to run, except that Go ends a panic with one.
  uint64_t Padding = addressOf(N) - addressOf(First);
  uint64_t Alignment = addressOf(N) & -addressOf(N);
  if (Padding && !Binary.IsGo && Alignment <= std::max<uint64_t>(Padding, 2))
    return First;
  const Instruction I = Nodes[N].Inst;
  if (I.Control != Flow::Jump || I.When != Condition::Always ||
      I.Via != NoReg || !In->contains(Arch.addressOf(I.Target)) ||
      I.Target == In->Pc)
    return N;
  Nodes[N].IsBypassed = true;
  return nodeAt(I.Target, In);
}

bool Explorer::resumeAfterCall(LowestFirst<uint32_t> &Queue, bool IsUnlikely) {
  if (Queue.empty())
    return false;
  const Departure &After = P.AfterCalls[Queue.top().second];
  Queue.pop();
  NodeId Site = returnSite(After.From);
  if (Site == NoNode)
    return true;
  bool IsSeen = P.Visits[Site].Seen;
  if (contradicts(Site, After.S)) {
    P.Result.IsUnbalanced |= !IsUnlikely;
  } else if (!IsUnlikely || !IsSeen) {
    if (IsUnlikely)
      P.OnTrial = After.From;
    P.Visits[After.From].Returns = true;
    reach(Site, After.S);
    if (!IsSeen)
      P.Visits[Site].AfterCall = After.From;
  }
  return true;
}

void Explorer::popArguments(NodeId N, State &S,
                            std::optional<uint64_t> Callee) {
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

  const Region *In = Nodes[N].In;
  for (int Ahead = 0; Ahead < 4; ++Ahead) {
    uint64_t Pc = Nodes[N].Inst.nextPc();
    if (!In->contains(Arch.addressOf(Pc)))
      return;
    N = nodeAt(Pc, In);
    const Instruction &I = Nodes[N].Inst;
    if (I.Control != Flow::Next)
      return;
    for (const Operation &Op : operationsOf(I)) {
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
void Explorer::land(NodeId Call, const State &After) {
  uint64_t Address = addressOf(Call) + Nodes[Call].Inst.Size - 1;
  const UnwindEntry *Entry = World.Unwind.entryAt(Address);
  if (!Entry || !Entry->CallSiteTable)
    return;
  auto [Found, IsNew] = CallSites.try_emplace(Entry);
  if (IsNew)
    Found->second = readCallSites(Binary, *Entry);
  auto Site = partition_point(
      Found->second, [&](const CallSite &C) { return C.Calls.End <= Address; });
  if (Site == Found->second.end() || !Site->Calls.contains(Address))
    return;
  uint64_t Pad = Site->LandingPad;
  const Region *In = World.Map.regionAt(Pad);
  if (!In)
    return;
  State S = After;
  S.Regs[M.SP] = S.Regs[M.SP].plus(Entry->argumentBytesAt(Address));
  enter(In, Call, S, Pad == In->Begin);
  reach(nodeAt(Pad | (Nodes[Call].Inst.Pc & Arch.ModeBit), In), S);
}

} // namespace fpchain::check
