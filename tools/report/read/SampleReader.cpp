#include "SampleReader.h"
#include "Console.h"
#include "Fields.h"
#include "formats/PerfData.h"

using namespace llvm;

namespace fpchain::report {

/// kernel.perf_event_max_stack, unless the administrator has raised it.
constexpr unsigned DefaultDepthLimit = 127;
/// Keeps sums of weights from overflowing. It is 18 minutes of a clock.
constexpr uint64_t MaxPeriod = uint64_t(1) << 40;
constexpr uint64_t ContextUserDeferred = -640; // since Linux 6.19
/// A thread can sleep for long in the system call that it was sampled in.
constexpr size_t MaxDeferredBytes = 128 << 20, DeferredEntryBytes = 256;

static Event::UnitType unitOf(const PerfEvent &E, bool IsFromSampler) {
  if (E.isClock())
    return Event::CpuTime;
  if (E.Name == "offcpu-time" ||
      (IsFromSampler && E.Attr.type == PERF_TYPE_SOFTWARE &&
       E.Attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES))
    return Event::WaitTime;
  return E.Attr.type == PERF_TYPE_TRACEPOINT ||
                 E.Attr.type == PERF_TYPE_BREAKPOINT
             ? Event::Hits
             : Event::Count;
}

uint32_t SampleReader::eventId(unsigned Index) {
  EventIds.resize(File.Events.size());
  if (EventIds[Index])
    return *EventIds[Index];
  const PerfEvent &E = File.Events[Index];
  Event::UnitType Unit = unitOf(E, File.IsFromSampler);
  bool HasChains = E.Attr.sample_type & PERF_SAMPLE_CALLCHAIN;
  bool HasUserStacks = (HasChains && !E.Attr.exclude_callchain_user) ||
                       E.hasCallBranches() || E.hasStackCopies();
  if (!HasChains && !HasUserStacks)
    warn(Path + ": " + E.Name + " has no stacks; record with `perf record -g`");
  else if (!HasUserStacks)
    warn(Path + ": " + E.Name + " was recorded without the user's frame " +
         "chain; record with `perf record --call-graph fp`");

  // The events keep the order in which the user named them.
  uint32_t Id = 0;
  for (const PerfEvent &Named : ArrayRef(File.Events).take_front(Index + 1))
    Id = Builder.event(unitOf(Named, File.IsFromSampler) == Event::WaitTime
                           ? "off-cpu"
                           : printable(Named.Name));
  Event &Stored = Builder.P.Events[Id];
  Stored.Unit = Unit;
  Stored.IsClock = Unit == Event::CpuTime || Unit == Event::WaitTime;
  Stored.HasUserStacks =
      HasUserStacks || (Stored.HasUserStacks && Stored.Total.Samples);
  return *(EventIds[Index] = Id);
}

uint32_t SampleReader::threadName(const PerfSample &S) {
  const auto &Names = Places.Tasks.ThreadNames;
  auto Name = Names.find(S.Tid);
  if (Name == Names.end())
    Name = Names.find(S.Pid);
  return Name != Names.end()
             ? Name->second
             : Builder.P.Strings.intern(S.Pid ? "[unnamed]" : "[idle]");
}

/// A sample that reads counters counts for each, by its rise since the last.
void SampleReader::weigh(const PerfSample &S, Draft &D) {
  D.Weights.clear();
  if (S.Counters.empty())
    D.Weights.emplace_back(eventId(S.Event), std::max<uint64_t>(S.Period, 1));
  bool IsPerThread = File.Events[S.Event].Attr.inherit;
  for (auto [Id, Value] : S.Counters) {
    std::optional<unsigned> Index = File.eventOfId(Id);
    if (!Index)
      continue;
    uint64_t Last =
        std::exchange(LastValues[{Id, IsPerThread ? S.Tid : 0}], Value);
    // A count goes down only when a new thread has taken an old tid.
    if (Value != Last)
      D.Weights.emplace_back(eventId(*Index),
                             Value > Last ? Value - Last : Value);
  }
}

void SampleReader::append(Draft &D, uint64_t Address, bool IsReturnAddress) {
  D.Chain.push_back(Places.inProcess(D.From.Pid, Places.Tasks[D.From.Pid],
                                     Address, IsReturnAddress));
}

/// Returns the cookie that stands for the rest of the chain, if it has one.
std::optional<uint64_t> SampleReader::appendChain(Draft &D, StringRef Chain,
                                                  bool InKernel,
                                                  size_t MaxUserFrames) {
  Process &Owner = Places.Tasks[D.From.Pid];
  // Each context begins with the pc at which it was left.
  bool IsReturnAddress = false;
  for (Fields F(Chain); !F.rest().empty();) {
    uint64_t Address = F.u64();
    if (Address == PERF_CONTEXT_KERNEL || Address == PERF_CONTEXT_USER) {
      InKernel = Address == PERF_CONTEXT_KERNEL;
      IsReturnAddress = false;
      continue;
    }
    if (Address == ContextUserDeferred && !F.rest().empty())
      return F.u64();
    // The other contexts are a guest's, or garbage from a broken chain.
    if (Address >= PERF_CONTEXT_MAX || (!InKernel && !MaxUserFrames--))
      break;
    D.Chain.push_back(InKernel ? Places.inKernel(Address, IsReturnAddress)
                               : Places.inProcess(D.From.Pid, Owner, Address,
                                                  IsReturnAddress));
    IsReturnAddress = true;
  }
  return std::nullopt;
}

/// The processor keeps the calls that have not returned, as far as it has room.
void SampleReader::appendCalls(Draft &D, StringRef Branches) {
  // One byte into a call names its place as a return address would.
  for (Fields F(Branches); !F.rest().empty();)
    if (uint64_t Call = Fields(F.bytes(PerfSample::BranchBytes)).u64())
      append(D, Call + 1, /*IsReturnAddress=*/true);
  D.Traits.Ending = Verdict::WholeOrCut;
}

void SampleReader::appendCopy(Draft &D, const PerfSample &S) {
  process::Stack User = Unwinder.unwind(
      Places.Tasks[S.Pid], S, File.Events[S.Event].Attr.sample_regs_user);
  for (auto [Pc, Kind] : zip(User.Pcs, User.Kinds)) {
    append(D, Pc, fpchain_is_return_address(Kind));
    D.Traits.IsTrusted |= Kind == FPCHAIN_ENTRY_TRUSTED;
  }
  // A copy that holds main is enough, though it may lack what called that.
  D.Traits.OutranCopy = User.End == FPCHAIN_END_COPY_EXHAUSTED;
  D.Traits.Ending = User.isWhole()                        ? Verdict::Whole
                    : D.Traits.OutranCopy                 ? Verdict::WholeOrCut
                    : User.End == FPCHAIN_END_BUFFER_FULL ? Verdict::Cut
                                                          : Verdict::Broken;
}

void SampleReader::commit(Draft &D) {
  if (D.Chain.empty() && D.IsInKernel)
    D.Chain.push_back(Places.inKernel(D.Ip, false));
  else if (D.Chain.empty())
    append(D, D.Ip, false);
  if (D.Traits.Ending == Verdict::Unknown && D.Chain.size() >= D.DepthLimit)
    D.Traits.Ending = Verdict::UnknownAtLimit;
  D.Traits.Locations = D.Chain;
  for (auto [Id, Weight] : D.Weights) {
    D.Traits.Total = {1, std::min(Weight, MaxPeriod)};
    Builder.addSample(Id, D.From, D.Traits);
  }
}

static Verdict markedVerdict(uint16_t Misc) {
  return Misc & perfdata::StackWhole ? Verdict::Whole
         : Misc & perfdata::StackCut ? Verdict::Cut
                                     : Verdict::Broken;
}

bool SampleReader::addSample(const Record &R) {
  std::optional<PerfSample> S = File.decodeSample(R);
  if (!S)
    return false;
  const PerfEvent &E = File.Events[S->Event];
  Draft &D = Current;
  D.From = {S->Pid, S->Tid, S->TimeNs};
  D.Chain.clear();
  D.Traits = {{}, {}, threadName(*S), Verdict::Unknown};
  D.Ip = S->Ip;
  D.IsInKernel =
      (R.Misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
  D.DepthLimit =
      E.Attr.sample_max_stack ? E.Attr.sample_max_stack : DefaultDepthLimit;
  weigh(*S, D);

  if (File.IsFromSampler) {
    D.Traits.Ending = markedVerdict(R.Misc);
    D.Traits.OutranCopy = R.Misc & perfdata::CopyEnded;
    D.Traits.IsTrusted = R.Misc & perfdata::OnTrust;
    if (R.Misc & perfdata::InKernel)
      D.Chain.push_back(Places.inKernel(0, false));
  }
  if (Builder.P.Events[eventId(S->Event)].Unit == Event::WaitTime) {
    D.Chain.assign(1, Builder.location(Marker::OffCpu));
    if (S->Chain.empty()) {
      D.Chain.push_back(Builder.location(Marker::ShortWaits));
      D.Traits.Ending = Verdict::None;
    }
  }

  bool HasCalls = E.hasCallBranches() && !S->Branches.empty();
  std::optional<uint64_t> Cookie =
      appendChain(D, S->Chain, D.IsInKernel, HasCalls ? 1 : SIZE_MAX);
  if (HasCalls) {
    if (D.Chain.empty() && !D.IsInKernel)
      append(D, D.Ip, false);
    appendCalls(D, S->Branches);
  } else if (E.hasStackCopies() && !S->Registers.empty()) {
    appendCopy(D, *S);
  } else if (Cookie) {
    Deferred &Rest = deferred(*Cookie);
    if (!Rest.Chain) {
      Rest.Waiting.push_back(D);
      DeferredBytes += DeferredEntryBytes + 4 * D.Chain.size();
      return true;
    }
    appendChain(D, *Rest.Chain, /*InKernel=*/false, SIZE_MAX);
  }
  commit(D);
  return true;
}

SampleReader::Deferred &SampleReader::deferred(uint64_t Cookie) {
  while (DeferredBytes > MaxDeferredBytes)
    dropOldestDeferred();
  auto [Entry, IsNew] = ByCookie.try_emplace(Cookie);
  if (IsNew) {
    Cookies.push_back(Cookie);
    DeferredBytes += DeferredEntryBytes;
  }
  return Entry->second;
}

void SampleReader::dropOldestDeferred() {
  Deferred Old = std::move(ByCookie.extract(Cookies.front()).mapped());
  Cookies.pop_front();
  DeferredBytes -= DeferredEntryBytes + (Old.Chain ? Old.Chain->size() : 0);
  for (Draft &D : Old.Waiting) {
    DeferredBytes -= DeferredEntryBytes + 4 * D.Chain.size();
    D.Traits.Ending = Verdict::Broken;
    commit(D);
    ++Orphans;
  }
}

bool SampleReader::addDeferredChain(const Record &R) {
  Fields F(R.Body);
  uint64_t Cookie = F.u64();
  StringRef Chain = F.bytes(F.u64(), 8);
  if (!F.ok())
    return false;
  Deferred &Rest = deferred(Cookie);
  for (Draft &D : std::exchange(Rest.Waiting, {})) {
    DeferredBytes -= DeferredEntryBytes + 4 * D.Chain.size();
    appendChain(D, Chain, /*InKernel=*/false, SIZE_MAX);
    commit(D);
  }
  // The thread can be sampled again before it leaves the kernel.
  if (!Rest.Chain) {
    Rest.Chain = Chain.str();
    DeferredBytes += Chain.size();
  }
  return true;
}

void SampleReader::finish() {
  while (!Cookies.empty())
    dropOldestDeferred();
  if (Orphans)
    warn(Path + ": the deferred stacks of " + Twine(Orphans) +
         " samples never came; they count as broken");
}

} // namespace fpchain::report
