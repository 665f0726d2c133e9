// Direct jumps. One that leaves a region is a tail call, or enters a cold part
// or an epilogue that functions share.
#include "check/flow/Explorer.h"

using namespace llvm;

namespace fpchain::check {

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
        !Binary.IsRelocatable) {
      noteNonsense();
      return report(Problem::UnknownJump, N, S, "it jumps out of the file");
    }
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

} // namespace fpchain::check
