#include "check/flow/Graph.h"

#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace fpchain::check {

NodeId Graph::nodeAt(uint64_t Pc, const Region *In) {
  auto [Found, IsNew] = NodeOfPc.try_emplace(Pc, Nodes.size());
  if (IsNew)
    Nodes.push_back({Code.lift(Pc, Operations), In});
  return Found->second;
}

bool Graph::writesStackPointer(NodeId N) const {
  return any_of(operationsOf(Nodes[N].Inst),
                [&](const Operation &Op) { return Op.Dst == M.SP; });
}

/// On ARM, a return may be a load of the pc that also moves sp.
bool Graph::isReturn(NodeId N) const {
  Flow Control = Nodes[N].Inst.Control;
  return Control == Flow::Return ||
         (Control == Flow::Jump && writesStackPointer(N));
}

bool Graph::followsBranch(NodeId N) const {
  return any_of(Nodes, [&](const Node &Before) {
    return Before.Inst.nextPc() == Nodes[N].Inst.Pc &&
           Before.Inst.Control != Flow::Next;
  });
}

bool Graph::isData(uint64_t Address) const {
  return Literals.contains(Address) || findRange(Binary.DataInCode, Address);
}

/// Where execution goes on after a call, if anywhere. A call that does not
/// return may be followed by alignment, or by a jump to an empty block.
NodeId Graph::returnSite(NodeId Call) {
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

std::optional<std::pair<uint64_t, uint32_t>> Graph::landingOf(NodeId Call) {
  uint64_t Address = addressOf(Call) + Nodes[Call].Inst.Size - 1;
  const UnwindEntry *Entry = World.Unwind.entryAt(Address);
  if (!Entry || !Entry->CallSiteTable)
    return std::nullopt;
  auto [Found, IsNew] = CallSites.try_emplace(Entry);
  if (IsNew)
    Found->second = readCallSites(Binary, *Entry);
  auto Site = partition_point(
      Found->second, [&](const CallSite &C) { return C.Calls.End <= Address; });
  if (Site == Found->second.end() || !Site->Calls.contains(Address))
    return std::nullopt;
  return std::pair(Site->LandingPad, Entry->argumentBytesAt(Address));
}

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

StringRef Graph::calleeName(uint64_t Address) const {
  if (const Region *R = World.Map.regionAt(Address))
    return R->Begin == Address ? R->Name : "";
  auto Found = Binary.Imports.find(Address);
  return Found == Binary.Imports.end() ? "" : Found->second.Name;
}

bool Graph::neverReturns(uint64_t Address) const {
  return namesNoReturn(calleeName(Address)) ||
         (!World.Behaviors.empty() && Binary.isCode(Address) &&
          !World.Behaviors.lookup(Address).MayReturn);
}

} // namespace fpchain::check
