#include "check/flow/Edges.h"

using namespace llvm;

namespace fpchain::check {

/// To avoid a processor's erratum, linkers move an instruction out of line.
bool Jumps::isVeneer(const Region *In, uint64_t Pc) {
  if (In->Known == Region::Sized || !In->contains(Pc + 4) || Arch.ModeBit ||
      Arch.InstructionAlignment != 4)
    return false;
  const Instruction &Second = G[G.nodeAt(Pc + 4, In)].Inst;
  return Second.Control == Flow::Jump && Second.Target != Function.Pc &&
         Function.contains(Second.Target);
}

void Jumps::jump(NodeId N, const State &S, uint64_t Pc) {
  uint64_t Address = Arch.addressOf(Pc);
  const Region *From = G[N].In;
  if (From->contains(Address))
    return P.reach(G.nodeAt(Pc, From), S);

  const Region *To = World.Map.regionAt(Address);
  bool IsConditional = G[N].Inst.When != Condition::Always;
  bool HasFrame = M.hasFrame(S);
  // An empty block that cannot be reached has its label at the very end, where
  // the next function may begin. No epilogue comes before a jump to it.
  if (Address == From->End && From->Known == Region::Sized && HasFrame &&
      G[N].Inst.Control == Flow::Jump &&
      (!To || To->Known == Region::Gap ||
       ((IsConditional || G.followsBranch(N)) && !To->IsFragment)))
    return;
  if (!To) {
    if (HasFrame && Binary.IsRelocatable && !Binary.sectionAt(Address) &&
        !Binary.Imports.count(Address))
      return; // Such a label again, at the end of a section.
    if (Address && !Binary.sectionAt(Address) &&
        !Binary.Imports.count(Address) && G[N].Inst.Via == NoReg &&
        !Binary.IsRelocatable) {
      Judge.noteNonsense();
      return Judge.report(Problem::UnknownJump, N, S,
                          "it jumps out of the file");
    }
    return Judge.leave(N, S, Value::of(Value::Address, Address));
  }

  bool AtStart = Address == To->Begin;
  bool IsEntry = AtStart || is_contained(To->OtherEntries, Pc) ||
                 (To->Known != Region::Sized && !Judge.isOwn(To));
  // A stripped cold part that needs no frame looks like a function, but it may
  // be the only way back into some of this one.
  bool MayBeCold = IsConditional && AtStart && To->Name.empty() &&
                   To->Known == Region::Sized;
  // Code that nothing is known to enter cannot know what frame it brings.
  bool IsOrphan = (Function.IsGuess || Function.IsFragment) && !HasFrame &&
                  !IsEntry && !Judge.isOwn(To);
  if (IsOrphan)
    return Judge.leave(N, S, Value());
  if (!HasFrame && IsEntry && !To->IsFragment && !MayBeCold &&
      !isVeneer(To, Pc)) {
    if (!AtStart || To->Known == Region::Gap)
      Judge.Result.Discovered.push_back(Pc);
    return Judge.leave(N, S, Value::of(Value::Address, Address));
  }
  Judge.enter(To, N, S, AtStart);
  P.reach(G.nodeAt(AtStart && To->Known != Region::Gap ? To->Pc : Pc, To), S);
}

NodeId Jumps::successor(NodeId N, const State &S) {
  if (G[N].Next == NoNode) {
    uint64_t Pc = G[N].Inst.nextPc();
    if (!G[N].In->contains(Arch.addressOf(Pc))) {
      fallOff(N, S);
      return NoNode;
    }
    NodeId Next = G.nodeAt(Pc, G[N].In);
    G[N].Next = Next;
  }
  return G[N].Next;
}

/// Assembly may run on into what follows it. Compiled code does so only where
/// the source is unreachable.
void Jumps::fallOff(NodeId N, const State &S) {
  const Node From = G[N];
  uint64_t Pc = From.Inst.nextPc(), Address = Arch.addressOf(Pc);
  const Region *Next = World.Map.regionAt(Address);
  bool IsFiller =
      !Next || (Next->Known == Region::Gap &&
                skipFiller(Binary, G.Code, {Address, Next->End}, Pc) != Pc);
  if (!M.hasFrame(S) && IsFiller)
    return Judge.leave(N, S, Value());
  bool RunsOn =
      !IsFiller && !From.Inst.IsPadding &&
      (From.In->Known != Region::Sized || Next->Known == Region::Gap ||
       (Next->IsFragment && !From.In->IsFragment));
  if (RunsOn && M.hasFrame(S)) {
    Judge.enter(Next, N, S, /*AtStart=*/true);
    P.reach(G.nodeAt(Pc, Next), S);
  } else if (!M.hasFrame(S)) {
    jump(N, S, Pc);
  }
}

} // namespace fpchain::check
