#include "check/flow/Edges.h"

using namespace llvm;

namespace fpchain::check {

uint64_t IndirectJumps::pcFrom(NodeId N, uint64_t Target) const {
  const Instruction &I = G[N].Inst;
  Target = Arch.wrap(Target);
  return I.Exchanges ? Target : Arch.addressOf(Target) | (I.Pc & Arch.ModeBit);
}

void IndirectJumps::jump(NodeId N, State &S, Value To) {
  const Instruction I = G[N].Inst;
  if (To.Is == Value::SpentLink && G[N].In->Known != Region::Sized)
    return G.disproveReturn(To.Base);
  // Before ARM had blx, a call was `mov lr, pc` and a jump.
  if (Value Link = M.returnAddress(S);
      !Arch.callsPush() && Link.Is == Value::Address &&
      Arch.addressOf(Link.Offset) == Arch.addressOf(I.nextPc()))
    return Callees.call(N, S, To);
  if (To.Is == Value::Address)
    return Direct.jump(N, S, pcFrom(N, To.Offset));
  if (G.isReturn(N) || To.Is == Value::ReturnAddress ||
      S.Regs[M.FP].Is == Value::Reloaded)
    return Judge.leave(N, S, To);

  // A join can lose the table's address, but not change the table.
  if (To.Is == Value::Entry || (To.Is == Value::Element && To.Shift))
    TableOfJump[N] = To;
  if (auto Found = TableOfJump.find(N); Found != TableOfJump.end()) {
    Dispatch Cases = {S, N, Found->second};
    bool IsBounded = Cases.Target.Count;
    while (takeCase(Cases) && (IsBounded || !Cases.Taken))
      ;
    if (Cases.Taken && !IsBounded)
      Dispatches.push_back(Cases);
    if (Cases.Taken)
      return;
    TableOfJump.erase(N);
  }

  if (!M.hasFrame(S) || S.Regs[M.SP].origin() == Origin::Elsewhere)
    Judge.leave(N, S, To);
  else
    JumpIsExplained.try_emplace(N, S.isLost() || S.IsSupposed);
  Judge.Result.IsUnbalanced |= S.isLost();
  UnknownJumps.push_back({S, N});
}

bool IndirectJumps::resume() {
  if (!Dispatches.empty()) {
    if (!takeCase(Dispatches.back()))
      Dispatches.pop_back();
    return true;
  }
  if (UnknownJumps.empty())
    return false;
  Position Jump = std::move(UnknownJumps.back());
  UnknownJumps.pop_back();
  jumpToLabels(Jump);
  return true;
}

/// Follows the next entry of a table. Returns whether there may be more.
bool IndirectJumps::takeCase(Dispatch &D) {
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
    if (Index)
      LaterEntries.insert(Entry.Begin);
    uint64_t Wide = T.Signed ? SignExtend64(*Stored, 8 * T.Bytes) : *Stored;
    Target = V.Offset + (Wide << V.Shift);
  }

  uint64_t Pc = pcFrom(D.From, Target), Address = Arch.addressOf(Pc);
  const Region *From = G[D.From].In;
  const Region *In =
      From->contains(Address) ? From : World.Map.regionAt(Address);
  bool IsInside = In && Judge.isOwn(In) && Address != Function.Begin;
  // Compilers point the cases that cannot happen at the function's end.
  bool IsImpossible = !IsInside && Address == From->End;
  bool IsCold = !IsInside && !IsImpossible && In && In->IsFragment;
  if (V.Is == Value::Element && !V.Count && IsInside) {
    // With no bound, only a row of branches is known to be a table.
    const Instruction &Case = G[G.nodeAt(Pc, In)].Inst;
    if (Case.Control != Flow::Jump || Case.When != Condition::Always)
      return false;
  }
  if (!IsInside && !IsImpossible && !IsCold) {
    // The case has a function to itself, or is a cold part that seems one.
    Judge.Result.Does.MayReturn |= V.Count && !M.hasFrame(D.S);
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
      NodeId &Jump = JumpOfCase.try_emplace(Address, D.From).first->second;
      Jump = Jump == D.From ? Jump : NoNode;
    } else if (!V.Count) {
      return false;
    }
  }
  if (From->contains(Entry.Begin))
    P.noteData(Entry);
  return true;
}

bool IndirectJumps::ranIntoNextTable() const {
  return any_of(LaterEntries, [&](uint64_t At) { return M.startsTable(At); });
}

bool IndirectJumps::splitsInstruction(uint64_t Address, const Region *In) {
  if (Arch.InstructionAlignment > 1) {
    NodeId Before = P.seenNodeAt(Address - 2);
    return Before != NoNode && G[Before].Inst.Size > 2;
  }
  // x86 code seldom has data in it, so it can be read on from the last
  // instruction that is known.
  uint64_t At = Address;
  while (At > In->Begin && G.find(At) == NoNode)
    --At;
  while (At < Address) {
    const Instruction &I = G[G.nodeAt(At, In)].Inst;
    if (I.Control == Flow::Invalid || G.isData(At))
      return false;
    At += I.Size;
  }
  return At != Address;
}

/// Takes an edge that may not be real, unless what is known rules it out.
bool IndirectJumps::guessEdge(NodeId From, const State &S, uint64_t Pc) {
  uint64_t Address = Arch.addressOf(Pc);
  const Region *In = G[From].In;
  if (!In->contains(Address))
    In = World.Map.regionAt(Address);
  if (!In || G.isData(Address) || (Pc ^ G[From].Inst.Pc) & Arch.ModeBit ||
      (P.seenNodeAt(Address) == NoNode && splitsInstruction(Address, In)))
    return false;
  NodeId N = G.nodeAt(Pc, In);
  if ((P.contradicts(N, S) && P.visit(N).AfterCall == NoNode) ||
      G.isDisproved(From, N))
    return false;
  if (!P.visit(N).Seen && P.visit(N).FirstArrival == Paths::NoArrival &&
      !S.IsSupposed)
    P.visit(N).CaseOf = From;
  Judge.enter(In, From, S, Address == In->Begin);
  P.reach(N, S);
  return true;
}

/// A jump with no known table goes to any label whose address is taken.
void IndirectJumps::jumpToLabels(const Position &Jump) {
  bool HasFrame = M.hasFrame(Jump.S);
  // After an epilogue this is a tail call. The labels then have other uses,
  // such as OCaml's handlers and its table of return addresses.
  if (!HasFrame &&
      (Judge.Result.LinksRecord || (Judge.Body && M.hasFrame(*Judge.Body))))
    return;
  if (!Jump.S.isLost())
    Judge.Body = Jump.S;
  std::vector<uint64_t> Labels(TakenLabels.begin(), TakenLabels.end());
  auto AddPointersInto = [&](const Region &R) {
    for (auto I = lower_bound(Binary.CodePointers, R.Begin);
         I != Binary.CodePointers.end() && *I < R.End; ++I)
      Labels.push_back(*I);
  };
  AddPointersInto(Function);
  for (const Judgment::Part &Other : Judge.parts())
    if (Other.Code->IsFragment)
      AddPointersInto(*Other.Code);
  sort(Labels);

  for (uint64_t Label : Labels) {
    uint64_t Address = Arch.addressOf(Label);
    bool IsSeen = P.seenNodeAt(Address) != NoNode;
    // Where no size is known, a pointer may as well be to the next function.
    bool MayBeFunction = Function.Known != Region::Sized && !IsSeen;
    if (Address == Function.Begin || (!HasFrame && (IsSeen || MayBeFunction)) ||
        (MayBeFunction && Function.IsGuess))
      continue;
    if (!guessEdge(Jump.Node, Jump.S,
                   Address | (G[Jump.Node].Inst.Pc & Arch.ModeBit)))
      continue;
    // The cases of a switch are no evidence of a computed goto.
    auto Case = JumpOfCase.find(Address);
    HasLabels = true;
    if (HasFrame && (Case == JumpOfCase.end() || Case->second == NoNode))
      JumpIsExplained[Jump.Node] = true;
  }
}

void IndirectJumps::judgeUnknownJumps() {
  bool CouldStay =
      Judge.HasUnreachedCode || HasLabels || Function.Known != Region::Sized;
  std::string Name = M.Layout.register_name;
  for (auto [N, IsExplained] : JumpIsExplained) {
    if (IsExplained)
      continue;
    Judge.Result.Does.MayReturn = true;
    if (P.visit(N).FP.isCallerFrame() && !Judge.Result.LinksRecord)
      continue; // Wherever it goes, it brings the caller's value.
    if (CouldStay || P.visit(N).FP.isCallerFrame())
      Judge.addFinding({Problem::UnknownJump, G[N].Inst.Pc,
                        "the targets of this jump were not found"});
    else
      Judge.addFinding({Problem::NotRestored, G[N].Inst.Pc,
                        "it jumps to another function while " + Name +
                            " still points at its own record"});
  }
}

} // namespace fpchain::check
