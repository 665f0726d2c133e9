// Calls, direct jumps, and leaving the function. A callee is assumed to
// preserve the frame register: it has a verdict of its own.
#include "check/flow/Explorer.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace fpchain::check {

/// Only a hint: code that nothing but such a return reaches is still judged.
static bool namesNoReturn(StringRef Name) {
  return StringSwitch<bool>(Name)
      .Cases({"abort",
              "exit",
              "_exit",
              "_Exit",
              "quick_exit",
              "pthread_exit",
              "longjmp",
              "_longjmp",
              "siglongjmp",
              "__longjmp_chk",
              "err",
              "errx",
              "__assert_fail",
              "__stack_chk_fail",
              "__stack_chk_fail_local",
              "__chk_fail",
              "_Unwind_Resume",
              "__cxa_throw",
              "__cxa_rethrow",
              "__cxa_end_cleanup",
              "__cxa_bad_cast",
              "__cxa_bad_typeid",
              "__cxa_call_unexpected",
              "_ZSt9terminatev"},
             true)
      .Default(Name.starts_with("_ZSt") && Name.contains("__throw_"));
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
    else if (R &&
             (R->Begin != *Address || R->Known == Region::Gap || R->IsGuess))
      P.Result.Discovered.push_back(Pc);
    if (R)
      P.Result.Callees.push_back(Pc);
  }

  if (S.isLost())
    settleLoss(N, S, Value());
  else if (S.Regs[M.FP].isCallerFrame() && !IsLocal && !S.IsOutermost &&
           !Nodes[N].Inst.IsSystemCall &&
           !(Address && namesPrologueHelper(calleeName(*Address))))
    report(Problem::CallWithoutRecord, N, S,
           "it calls with no record of its own, so its caller is skipped");
  if (!P.Body && !S.isLost())
    P.Body = S;

  M.returnFromCall(S, N);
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

/// Whether the state is unlike that in which a function is entered.
bool Explorer::hasFrame(const State &S) const {
  const Value &SP = S.Regs[M.SP], &FP = S.Regs[M.FP];
  if (FP.Is == Value::Reloaded)
    return false;
  if (!S.isLost() && !FP.isCallerFrame())
    return true;
  Value::Kind Link = M.returnAddress(S).Is;
  if (SP.Base != EntryBase)
    return SP.origin() == Origin::OwnStack && Link != Value::Reloaded &&
           Link != Value::ReturnAddress;
  return SP.Offset < 0 && Link != Value::ReturnAddress;
}

bool Explorer::isOwn(const Region *R) const {
  return R == &Function ||
         any_of(P.Parts, [&](const Part &Other) { return Other.Code == R; });
}

/// To avoid a processor's erratum, linkers move an instruction out of line.
bool Explorer::isVeneer(const Region *In, uint64_t Pc) {
  if (In->Known == Region::Sized || !In->contains(Pc + 4) || Arch.ModeBit ||
      Arch.InstructionAlignment != 4)
    return false;
  const Instruction &Second = Nodes[nodeAt(Pc + 4, In)].Inst;
  return Second.Control == Flow::Jump && Second.Target != Function.Pc &&
         Function.contains(Second.Target);
}

void Explorer::enter(const Region *R, NodeId Jump, const State &S,
                     bool AtStart) {
  if (!isOwn(R))
    P.Parts.push_back({R, Jump, AtStart && R->Known != Region::Gap, hasFrame(S),
                       !S.isLost() && !S.Regs[M.FP].isCallerFrame()});
}

bool Explorer::followsBranch(NodeId N) const {
  return any_of(Nodes, [&](const Node &Before) {
    return Before.Inst.nextPc() == Nodes[N].Inst.Pc &&
           Before.Inst.Control != Flow::Next;
  });
}

void Explorer::jump(NodeId N, const State &S, uint64_t Pc) {
  uint64_t Address = Arch.addressOf(Pc);
  const Region *From = Nodes[N].In;
  if (From->contains(Address))
    return reach(nodeAt(Pc, From), S);

  const Region *To = World.Map.regionAt(Address);
  bool IsConditional = Nodes[N].Inst.When != Condition::Always;
  bool HasFrame = hasFrame(S);
  // An empty block that cannot be reached has its label at the very end, where
  // the next function may begin. No epilogue comes before a jump to it.
  if (Address == From->End && From->Known == Region::Sized && HasFrame &&
      Nodes[N].Inst.Control == Flow::Jump &&
      (!To || To->Known == Region::Gap ||
       ((IsConditional || followsBranch(N)) && !To->IsFragment)))
    return;
  if (!To) {
    if (HasFrame && Binary.IsRelocatable && !Binary.sectionAt(Address) &&
        !Binary.Imports.count(Address))
      return; // Such a label again, at the end of a section.
    if (Address && !Binary.sectionAt(Address) &&
        !Binary.Imports.count(Address) && Nodes[N].Inst.Via == NoReg &&
        !Binary.IsRelocatable)
      return report(Problem::UnknownJump, N, S, "it jumps out of the file");
    return leave(N, S, Value::of(Value::Address, Address));
  }

  bool AtStart = Address == To->Begin;
  bool IsEntry = AtStart || is_contained(To->OtherEntries, Pc) ||
                 (To->Known != Region::Sized && !isOwn(To));
  // A stripped cold part that needs no frame looks like a function, but it may
  // be the only way back into some of this one.
  bool MayBeCold = IsConditional && AtStart && To->Name.empty() &&
                   To->Known == Region::Sized;
  // Code that nothing is known to enter cannot know what frame it brings.
  bool IsOrphan = (Function.IsGuess || Function.IsFragment) && !HasFrame &&
                  !IsEntry && !isOwn(To);
  if (IsOrphan)
    return leave(N, S, Value());
  if (!HasFrame && IsEntry && !To->IsFragment && !MayBeCold &&
      !isVeneer(To, Pc)) {
    if (!AtStart || To->Known == Region::Gap)
      P.Result.Discovered.push_back(Pc);
    return leave(N, S, Value::of(Value::Address, Address));
  }
  enter(To, N, S, AtStart);
  reach(nodeAt(AtStart && To->Known != Region::Gap ? To->Pc : Pc, To), S);
}

/// Assembly may run on into what follows it. Compiled code does so only where
/// the source is unreachable.
void Explorer::fallOff(NodeId N, const State &S) {
  const Node From = Nodes[N];
  uint64_t Pc = From.Inst.nextPc(), Address = Arch.addressOf(Pc);
  const Region *Next = World.Map.regionAt(Address);
  bool IsFiller =
      !Next || (Next->Known == Region::Gap &&
                skipFiller(Binary, Code, {Address, Next->End}, Pc) != Pc);
  if (!hasFrame(S) && IsFiller)
    return leave(N, S, Value());
  bool RunsOn =
      !IsFiller && !From.Inst.IsPadding &&
      (From.In->Known != Region::Sized || Next->Known == Region::Gap ||
       (Next->IsFragment && !From.In->IsFragment));
  if (RunsOn && hasFrame(S)) {
    enter(Next, N, S, /*AtStart=*/true);
    reach(nodeAt(Pc, Next), S);
  } else if (!hasFrame(S)) {
    jump(N, S, Pc);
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

} // namespace fpchain::check
