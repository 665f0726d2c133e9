// perf's walk begins at the frame register. While the sampled function has no
// record of its own, that is its caller's, and so the caller is skipped:
//
//   true stack    leaf < caller < next < ...
//   perf's        leaf <          next < ...
//
// The return address in `next` follows the call that entered `caller`, perhaps
// by way of tail calls. If just one of the functions that this call can leave
// running can also call the leaf, that is the caller.
#include "CallGraph.h"
#include "Console.h"
#include "Mend.h"

using namespace llvm;

namespace fpchain::report {
namespace {

/// The ways in which a function with a record can have come to the leaf.
struct Ways {
  SmallVector<uint64_t, 2> Sure, Possible; ///< The return addresses of calls.
  /// By way of a function that has no record either, so that more is missing.
  bool IsSureThroughOthers = false, IsPossibleThroughOthers = false;

  bool isSure() const { return !Sure.empty() || IsSureThroughOthers; }
  bool isPossible() const {
    return !Possible.empty() || IsPossibleThroughOthers;
  }
};

struct Repair {
  CallerState State = CallerState::Recorded;
  uint32_t Location = 0;
};

class Mender {
public:
  Mender(Profile &P, const SetVector<const Binary *> &Sampled,
         const DenseMap<const Binary *, uint32_t> &ModuleOf, Binaries &Files,
         const DebugSearch &Search)
      : P(P), ModuleOf(ModuleOf), Where(P, Files),
        Graph(Sampled.getArrayRef(), Where, Search) {}

  void mend(Stack &S, bool IsProbe);

private:
  Repair judge(uint32_t LeafId, uint32_t NextId, bool IsProbe);
  const Routine *unlinkedRoutineAt(uint32_t LeafId);
  const Callees &hiddenCalleesOf(const Routine &R);
  const Ways &waysOf(const Routine &Caller, const Routine &Leaf);
  Repair choose(const Callees &Entered, const Routine &Leaf, bool IsProbe);
  uint32_t locationOf(const Routine &R, ArrayRef<uint64_t> Sites);
  Repair gap();

  Profile &P;
  const DenseMap<const Binary *, uint32_t> &ModuleOf;
  Places Where;
  CallGraph Graph;
  DenseMap<uint32_t, const Routine *> Leaves;
  DenseMap<std::pair<uint32_t, uint32_t>, Repair> Repairs;
  std::map<const Routine *, Callees> Hidden;
  std::map<std::pair<const Routine *, const Routine *>, Ways> KnownWays;
  std::map<std::pair<const Routine *, std::vector<uint64_t>>, uint32_t> Made;
  std::optional<uint32_t> Gap;
};

} // namespace

/// The functions that run below \p R while the frame register is still that of
/// its caller. One that saves the register uses it, and perf's walk ends there.
const Callees &Mender::hiddenCalleesOf(const Routine &R) {
  auto [Entry, IsNew] = Hidden.try_emplace(&R);
  Callees &Result = Entry->second;
  auto AddCalls = [&](const Routine &From) {
    for (const Routine::Call &C : From.Calls) {
      if (From.recordAt(C.ReturnAddress, true) != Record::Untouched)
        continue;
      const Callees &To = Graph.calleesOf(*From.File, C.To);
      Result.Known.insert_range(To.Known);
      Result.IsOpen |= To.IsOpen;
    }
  };
  if (IsNew) {
    AddCalls(R);
    for (size_t I = 0; I < Result.Known.size(); ++I)
      AddCalls(*Result.Known[I]);
  }
  return Result;
}

/// A sample in a stub can be at any of its instructions.
static bool includes(const Callees &Set, const Routine &Leaf) {
  constexpr uint64_t StubBytes = 12; // the smallest, on ARM
  if (!Leaf.IsStub)
    return Set.Known.contains(&Leaf);
  return any_of(Set.Known, [&](const Routine *R) {
    return R->IsStub && R->File == Leaf.File && Leaf.Pc - R->Pc <= StubBytes;
  });
}

const Ways &Mender::waysOf(const Routine &Caller, const Routine &Leaf) {
  auto [Entry, IsNew] = KnownWays.try_emplace({&Caller, &Leaf});
  Ways &Result = Entry->second;
  if (!IsNew)
    return Result;
  for (const Routine::Call &C : Caller.Calls) {
    if (Caller.recordAt(C.ReturnAddress, true) != Record::Linked)
      continue;
    const Callees &To = Graph.calleesOf(*Caller.File, C.To);
    if (includes(To, Leaf))
      Result.Sure.push_back(C.ReturnAddress);
    else if (To.IsOpen)
      Result.Possible.push_back(C.ReturnAddress);
    for (const Routine *Between : To.Known) {
      const Callees &Below = hiddenCalleesOf(*Between);
      Result.IsSureThroughOthers |= includes(Below, Leaf);
      Result.IsPossibleThroughOthers |= Below.IsOpen;
    }
  }
  return Result;
}

Repair Mender::gap() {
  if (!Gap) {
    P.Modules.emplace_back().Kind = Module::Marker;
    Gap = P.Locations.size();
    P.Locations.push_back({uint64_t(Marker::MissingCaller),
                           uint32_t(P.Modules.size() - 1), false});
  }
  return {CallerState::Missing, *Gap};
}

uint32_t Mender::locationOf(const Routine &R, ArrayRef<uint64_t> Sites) {
  auto [Entry, IsNew] = Made.try_emplace({&R, Sites}, P.Locations.size());
  if (!IsNew)
    return Entry->second;
  const Binary &B = R.File->File;
  std::vector<uint64_t> Offsets;
  for (uint64_t Site : Sites)
    for (const Module::Segment &S : B.Code)
      if (Site - 1 - S.Address < S.Size)
        Offsets.push_back(Site - S.Address + S.Offset);
  Offsets.resize(std::max<size_t>(Offsets.size(), 1));
  P.Locations.push_back({Offsets.back(), ModuleOf.lookup(&B), true});
  Offsets.pop_back();
  if (!Offsets.empty())
    P.OtherSites[Entry->second] = std::move(Offsets);
  return Entry->second;
}

Repair Mender::choose(const Callees &Entered, const Routine &Leaf,
                      bool IsProbe) {
  SmallSetVector<const Routine *, 4> Candidates;
  for (const Routine *R : Entered.Known)
    if (const Ways &W = waysOf(*R, Leaf); W.isSure() || W.isPossible())
      Candidates.insert(R);
  // Newer kernels put in the caller of a probed function themselves.
  if (Entered.Known.contains(&Leaf) && (IsProbe || Candidates.empty()) &&
      !Entered.IsOpen)
    return {};

  // Where pointers are in the way, the leaf's own callers may still decide.
  bool MayUsePointer = true;
  if (Entered.IsOpen || any_of(Candidates, [&](const Routine *R) {
        return waysOf(*R, Leaf).isPossible();
      })) {
    const FileIndex *Index = Leaf.IsStub ? nullptr : Graph.indexOf(*Leaf.File);
    MayUsePointer = !Leaf.IsStub && (!Index || Index->Exposed.contains(&Leaf));
    if (Entered.IsOpen && (MayUsePointer || !Index))
      return gap();
    if (!MayUsePointer)
      Candidates.remove_if(
          [&](const Routine *R) { return !waysOf(*R, Leaf).isSure(); });
    if (Entered.IsOpen)
      for (const Routine *R : Index->Callers.lookup(&Leaf)) {
        // A caller with no record could have been called from anywhere.
        if (includes(hiddenCalleesOf(*R), Leaf))
          return gap();
        if (Index->Exposed.contains(R) && waysOf(*R, Leaf).isSure())
          Candidates.insert(R);
      }
  }
  if (Candidates.size() != 1)
    return gap();

  const Ways &W = waysOf(*Candidates[0], Leaf);
  if (W.IsSureThroughOthers || (W.Sure.empty() && W.IsPossibleThroughOthers))
    return gap();
  SmallVector<uint64_t, 2> Sites = W.Sure;
  if (MayUsePointer)
    append_range(Sites, W.Possible);
  return {CallerState::Restored, locationOf(*Candidates[0], Sites)};
}

/// Null unless the function at this place is known to have no record there.
const Routine *Mender::unlinkedRoutineAt(uint32_t LeafId) {
  auto [Entry, IsNew] = Leaves.try_emplace(LeafId);
  std::optional<Place> At = IsNew ? Where.of(LeafId) : std::nullopt;
  // The tables alone settle most samples, and no code is read for them. perf
  // does not say whether a pc is in Thumb code, so ARM has to wait.
  if (!At || (!At->Rules->machine().ModeBits &&
              At->Rules->recordAt(At->Pc, false) == Record::Linked))
    return Entry->second;
  const Routine *R = Graph.routineAt(*At->File, At->Pc);
  if (R && is_contained({Record::Untouched, Record::Saved},
                        R->recordAt(At->Pc, false)))
    Entry->second = R;
  return Entry->second;
}

Repair Mender::judge(uint32_t LeafId, uint32_t NextId, bool IsProbe) {
  const Routine *Leaf = unlinkedRoutineAt(LeafId);
  std::optional<Place> At = Leaf ? Where.of(NextId) : std::nullopt;
  // What follows no call is no frame: the chain is broken, not short of one.
  if (!At || !At->Rules->mayBeReturnAddress(At->Pc))
    return {};
  const Routine *Next = Graph.routineAt(*At->File, At->Pc - 2);
  if (!Next)
    return gap();
  auto Call = partition_point(Next->Calls, [&](const Routine::Call &C) {
    return C.ReturnAddress < At->Pc;
  });
  if (Call == Next->Calls.end() || Call->ReturnAddress != At->Pc)
    return {};
  return choose(Graph.calleesOf(*Next->File, Call->To), *Leaf, IsProbe);
}

void Mender::mend(Stack &S, bool IsProbe) {
  // The user's part begins at the pc that the kernel was entered from.
  ArrayRef<uint32_t> User = S.Locations.drop_while([&](uint32_t Id) {
    Module::KindType Kind = P.Modules[P.Locations[Id].Module].Kind;
    return Kind == Module::Kernel || Kind == Module::Marker;
  });
  if (User.size() < 2)
    return;
  auto [Known, IsNew] = Repairs.try_emplace({User[0] * 2 + IsProbe, User[1]});
  if (IsNew)
    Known->second = judge(User[0], User[1], IsProbe);
  S.Caller = Known->second.State;
  if (S.Caller == CallerState::Recorded)
    return;
  SmallVector<uint32_t, 128> Mended(S.Locations);
  Mended.insert(Mended.end() - User.size() + 1, Known->second.Location);
  S.Locations = ArrayRef(Mended).copy(P.StackStorage);
}

static bool isPlainWalk(const Stack &S) {
  return S.Ending == Verdict::Unknown || S.Ending == Verdict::UnknownAtLimit;
}

void restoreCallers(Profile &P, ArrayRef<Event *> Events, Binaries &Files,
                    const DebugSearch &Search) {
  std::vector<bool> IsSampled(P.Modules.size());
  for (const Event *E : Events)
    for (const Stack &S : make_filter_range(E->Stacks, isPlainWalk))
      for (uint32_t Id : S.Locations)
        IsSampled[P.Locations[Id].Module] = true;
  SetVector<const Binary *> Sampled;
  DenseMap<const Binary *, uint32_t> ModuleOf;
  for (auto [Index, M] : enumerate(P.Modules))
    if (IsSampled[Index])
      for (const Binary &B : Files.all(M)) {
        Sampled.insert(&B);
        ModuleOf[&B] = Index;
      }

  Mender Worker(P, Sampled, ModuleOf, Files, Search);
  for (Event *E : Events)
    for (auto [Done, S] : enumerate(E->Stacks)) {
      if (Done % 256 == 0)
        showProgress("restoring callers", Done, E->Stacks.size());
      if (isPlainWalk(S))
        Worker.mend(S, E->Unit == Event::Hits);
    }
}

} // namespace fpchain::report
