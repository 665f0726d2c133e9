// Jump tables, computed goto, and code that nothing is seen to reach.
#include "check/flow/Explorer.h"

using namespace llvm;

namespace fpchain::check {

uint64_t Explorer::pcFrom(NodeId N, uint64_t Target) const {
  const Instruction &I = Nodes[N].Inst;
  Target = Arch.wrap(Target);
  return I.Exchanges ? Target : Arch.addressOf(Target) | (I.Pc & Arch.ModeBit);
}

void Explorer::jumpIndirect(NodeId N, State &S, Value To) {
  const Instruction I = Nodes[N].Inst;
  if (To.Is == Value::SpentLink && Nodes[N].In->Known != Region::Sized)
    return disproveReturn(To.Base);
  // Before ARM had blx, a call was `mov lr, pc` and a jump.
  if (Value Link = M.returnAddress(S);
      !Arch.callsPush() && Link.Is == Value::Address &&
      Arch.addressOf(Link.Offset) == Arch.addressOf(I.nextPc()))
    return call(N, S, To);
  if (To.Is == Value::Address)
    return jump(N, S, pcFrom(N, To.Offset));
  if (isReturn(N) || To.Is == Value::ReturnAddress ||
      S.Regs[M.FP].Is == Value::Reloaded)
    return leave(N, S, To);

  // A join can lose the table's address, but not change the table.
  if (To.Is == Value::Entry || (To.Is == Value::Element && To.Shift))
    P.TableOfJump[N] = To;
  if (auto Found = P.TableOfJump.find(N); Found != P.TableOfJump.end()) {
    Dispatch Cases = {S, N, Found->second};
    bool IsBounded = Cases.Target.Count;
    while (takeCase(Cases) && (IsBounded || !Cases.Taken))
      ;
    if (Cases.Taken && !IsBounded)
      P.Dispatches.push_back(Cases);
    if (Cases.Taken)
      return;
    P.TableOfJump.erase(N);
  }

  if (!hasFrame(S) || S.Regs[M.SP].origin() == Origin::Elsewhere)
    leave(N, S, To);
  else
    P.JumpIsExplained.try_emplace(N, S.isLost() || S.IsSupposed);
  P.Result.IsUnbalanced |= S.isLost();
  P.UnknownJumps.push_back({S, N});
}

/// Follows the next entry of a table. Returns whether there may be more.
bool Explorer::takeCase(Dispatch &D) {
  const Value &V = D.Target;
  if (V.Count && D.NextCase == V.Count)
    return false;
  uint64_t Index = D.NextCase++, Target;
  Range Entry;
  if (V.Is == Value::Element) {
    Target = V.Offset + (Index << V.Shift);
  } else {
    const Table &T = M.table(V);
    Entry.Begin = T.Address + Index * T.Stride;
    Entry.End = Entry.Begin + T.Bytes;
    std::optional<uint64_t> Stored = Binary.read(Entry.Begin, T.Bytes);
    if (!Stored || Entry.End > D.TableEnd ||
        (Index && M.startsTable(Entry.Begin)))
      return false;
    uint64_t Wide = T.Signed ? SignExtend64(*Stored, 8 * T.Bytes) : *Stored;
    Target = V.Offset + (Wide << V.Shift);
  }

  uint64_t Pc = pcFrom(D.From, Target), Address = Arch.addressOf(Pc);
  const Region *From = Nodes[D.From].In;
  const Region *In =
      From->contains(Address) ? From : World.Map.regionAt(Address);
  bool IsInside = In && isOwn(In) && Address != Function.Begin;
  // Compilers point the cases that cannot happen at the function's end.
  bool IsImpossible = !IsInside && Address == From->End;
  bool IsCold = !IsInside && !IsImpossible && In && In->IsFragment;
  if (V.Is == Value::Element && !V.Count && IsInside) {
    // With no bound, only a row of branches is known to be a table.
    const Instruction &Case = Nodes[nodeAt(Pc, In)].Inst;
    if (Case.Control != Flow::Jump || Case.When != Condition::Always)
      return false;
  }
  if (!IsInside && !IsImpossible && !IsCold) {
    // The case has a function to itself, or is a cold part that seems one.
    P.Result.Does.MayReturn |= V.Count && !hasFrame(D.S);
    return V.Count;
  }
  if (IsInside && Address >= Entry.Begin && From->contains(Entry.Begin)) {
    // A table within the code ends before its first case. Its last byte may be
    // padding, which points back into it.
    if (Address < Entry.End)
      return false;
    D.TableEnd = std::min(D.TableEnd, Address);
  }
  if (IsInside || (IsCold && (V.Count || In->Begin == Address))) {
    if (guessEdge(D.From, D.S, Pc)) {
      D.Taken = true;
      NodeId &Jump = P.JumpOfCase.try_emplace(Address, D.From).first->second;
      Jump = Jump == D.From ? Jump : NoNode;
    } else if (!V.Count) {
      return false;
    }
  }
  if (From->contains(Entry.Begin))
    noteData(Entry);
  return true;
}

bool Explorer::splitsInstruction(uint64_t Address, const Region *In) {
  if (Arch.InstructionAlignment > 1) {
    NodeId Before = seenNodeAt(Address - 2);
    return Before != NoNode && Nodes[Before].Inst.Size > 2;
  }
  // x86 code seldom has data in it, so it can be read on from the last
  // instruction that is known.
  uint64_t At = Address;
  while (At > In->Begin && !NodeOfPc.contains(At))
    --At;
  while (At < Address) {
    const Instruction &I = Nodes[nodeAt(At, In)].Inst;
    if (I.Control == Flow::Invalid || isData(At))
      return false;
    At += I.Size;
  }
  return At != Address;
}

/// Takes an edge that may not be real, unless what is known rules it out.
bool Explorer::guessEdge(NodeId From, const State &S, uint64_t Pc) {
  uint64_t Address = Arch.addressOf(Pc);
  const Region *In = Nodes[From].In;
  if (!In->contains(Address))
    In = World.Map.regionAt(Address);
  if (!In || isData(Address) || (Pc ^ Nodes[From].Inst.Pc) & Arch.ModeBit ||
      (seenNodeAt(Address) == NoNode && splitsInstruction(Address, In)))
    return false;
  NodeId N = nodeAt(Pc, In);
  if ((contradicts(N, S) && P.Visits[N].AfterCall == NoNode) ||
      DisprovedCases.contains({From, N}))
    return false;
  if (!P.Visits[N].Seen && P.Visits[N].FirstArrival == None && !S.IsSupposed)
    P.Visits[N].CaseOf = From;
  enter(In, From, S, Address == In->Begin);
  reach(N, S);
  return true;
}

/// A jump with no known table goes to any label whose address is taken.
void Explorer::jumpToLabels(const Departure &Jump) {
  bool HasFrame = hasFrame(Jump.S);
  // After an epilogue this is a tail call. The labels then have other uses,
  // such
  // as OCaml's handlers and its table of return addresses.
  if (!HasFrame && (P.Result.LinksRecord || (P.Body && hasFrame(*P.Body))))
    return;
  if (!Jump.S.isLost())
    P.Body = Jump.S;
  std::vector<uint64_t> Labels(P.Labels.begin(), P.Labels.end());
  auto AddPointersInto = [&](const Region &R) {
    for (auto I = lower_bound(Binary.CodePointers, R.Begin);
         I != Binary.CodePointers.end() && *I < R.End; ++I)
      Labels.push_back(*I);
  };
  AddPointersInto(Function);
  for (const Part &Other : P.Parts)
    if (Other.Code->IsFragment)
      AddPointersInto(*Other.Code);
  sort(Labels);

  for (uint64_t Label : Labels) {
    uint64_t Address = Arch.addressOf(Label);
    bool IsSeen = seenNodeAt(Address) != NoNode;
    // Where no size is known, a pointer may as well be to the next function.
    bool MayBeFunction = Function.Known != Region::Sized && !IsSeen;
    if (Address == Function.Begin || (!HasFrame && (IsSeen || MayBeFunction)) ||
        (MayBeFunction && Function.IsGuess))
      continue;
    if (!guessEdge(Jump.From, Jump.S,
                   Address | (Nodes[Jump.From].Inst.Pc & Arch.ModeBit)))
      continue;
    // The cases of a switch are no evidence of a computed goto.
    auto Case = P.JumpOfCase.find(Address);
    P.HasLabels = true;
    if (HasFrame && (Case == P.JumpOfCase.end() || Case->second == NoNode))
      P.JumpIsExplained[Jump.From] = true;
  }
}

void Explorer::judgeUnknownJumps() {
  bool CouldStay =
      P.HasUnreachedCode || P.HasLabels || Function.Known != Region::Sized;
  std::string Name = M.Layout.register_name;
  for (auto [N, IsExplained] : P.JumpIsExplained) {
    if (IsExplained)
      continue;
    P.Result.Does.MayReturn = true;
    if (P.Visits[N].FP.isCallerFrame() && !P.Result.LinksRecord)
      continue; // Wherever it goes, it brings the caller's value.
    if (CouldStay || P.Visits[N].FP.isCallerFrame())
      addFinding({Problem::UnknownJump, Nodes[N].Inst.Pc,
                  "the targets of this jump were not found"});
    else
      addFinding({Problem::NotRestored, Nodes[N].Inst.Pc,
                  "it jumps to another function while " + Name +
                      " still points at its own record"});
  }
}

bool Explorer::takeOtherEntry() {
  while (P.NextEntry < Function.OtherEntries.size()) {
    uint64_t Pc = Function.OtherEntries[P.NextEntry++];
    if (seenNodeAt(Arch.addressOf(Pc)) == NoNode) {
      reach(nodeAt(Pc, &Function), M.entryState());
      return true;
    }
  }
  return false;
}

/// Finds the next code in R that no path has reached: it is dead, or it is
/// entered in a way that does not show, as by __builtin_longjmp or a signal
/// that throws. It must be sound in the frame that the function's body has.
bool Explorer::supposeUnreached(const Region &R) {
  if (R.Known != Region::Sized)
    return false;
  uint64_t &At = P.SearchedUpTo.try_emplace(&R, R.Begin).first->second;
  for (uint64_t Pc = R.Pc; At < R.End;) {
    if (NodeId N = seenNodeAt(At); N != NoNode) {
      Pc = Nodes[N].Inst.Pc;
      At += Nodes[N].Inst.Size;
      continue;
    }
    if (Literals.contains(At)) {
      At += Arch.InstructionAlignment;
      continue;
    }
    uint64_t Start = skipFiller(Binary, Code, {At, R.End}, Pc);
    if (uint64_t Next = Start == R.End ? Start : Arch.addressOf(Start);
        Next != At) {
      At = Next;
      continue;
    }
    NodeId N = nodeAt(Start, &R);
    const Instruction &I = Nodes[N].Inst;
    At = addressOf(N) + I.Size;
    bool Rejoins = I.Control == Flow::Jump && I.When == Condition::Always &&
                   I.Via == NoReg && R.contains(Arch.addressOf(I.Target));
    if (I.Control == Flow::Trap || Rejoins)
      continue;

    State S = P.Body ? *P.Body : M.entryState();
    for (Reg Other = 0; Other < NumRegs; ++Other)
      if (Other != M.FP && S.Regs[Other].Is != Value::ReturnAddress)
        S.Regs[Other] = Value();
    S.rebase(M.SP, baseBefore(N, Origin::OwnStack));
    S.Assumed = Condition::Always;
    S.Compared = NoReg;
    S.IsSupposed = P.HasUnreachedCode = true;
    P.SupposedAt = Start;
    reach(N, S);
    return true;
  }
  return false;
}

} // namespace fpchain::check
