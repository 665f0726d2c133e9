#include "PerfReader.h"
#include "Console.h"
#include "Fields.h"
#include "PerfFile.h"
#include "Processes.h"
#include "ProfileBuilder.h"
#include "TimeOrder.h"
#include "profile/PerfData.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace fpchain::report {
namespace {

/// kernel.perf_event_max_stack, unless the administrator has raised it.
constexpr unsigned DefaultDepthLimit = 127;
constexpr size_t MaxThreadNameBytes = 64;
/// Keeps sums of weights from overflowing. It is 18 minutes of a clock.
constexpr uint64_t MaxPeriod = uint64_t(1) << 40;

/// A program's stacks are made of the same few thousand addresses, and a cache
/// of them spares two searches for each frame.
struct RecentAddress {
  uint64_t Address;
  uint32_t Tag, Location;
};
constexpr unsigned RecentBits = 16;

class Reader {
public:
  Reader(StringRef Path, PerfFile &File, ProfileBuilder &Builder)
      : Path(Path), File(File), Builder(Builder), P(Builder.P) {
    Module Kernel;
    Kernel.Kind = Module::Kernel;
    KernelModule = Builder.module(Kernel);
  }
  void run();

private:
  void readInOrder();
  bool apply(const Record &R);
  bool applyMmap(const Record &R);
  bool applySample(const Record &R);
  uint32_t locate(uint32_t Pid, Process &Owner, uint64_t Address,
                  bool IsReturnAddress);
  uint32_t locateAnew(uint32_t Pid, Process &Owner, uint64_t Address,
                      bool IsReturnAddress);
  uint32_t eventId(unsigned Index);
  Verdict verdictOf(const Record &R, const PerfSample &S) const;

  StringRef Path;
  PerfFile &File;
  ProfileBuilder &Builder;
  Profile &P;

  Processes Tasks;
  uint32_t KernelModule;
  std::vector<std::optional<uint32_t>> EventIds;
  std::vector<RecentAddress> Recent =
      std::vector<RecentAddress>(1 << RecentBits);
  uint32_t LastVersion = 0;
  std::vector<uint32_t> Chain;
  uint64_t Malformed = 0, LostRecords = 0, LostSamples = 0;
  uint64_t FirstTime = UINT64_MAX, LastTime = 0;
  bool IsFull = false;
};

} // namespace

static bool isAnonymous(StringRef Path) {
  if (Path == "[vdso]")
    return false;
  return !Path.starts_with("/") || Path.starts_with("//") ||
         Path.starts_with("/memfd:") || Path.starts_with("/dev/zero") ||
         Path.starts_with("/anon_hugepage") || Path.starts_with("/SYSV");
}

bool Reader::applyMmap(const Record &R) {
  Fields F(R.Body);
  uint32_t Pid = F.u32();
  F.u32(); // tid
  uint64_t Start = F.u64(), Size = F.u64(), FileOffset = F.u64();
  Module M;
  if (R.Type == PERF_RECORD_MMAP2) {
    uint8_t IdBytes = F.u32();
    StringRef Id = F.bytes(20).take_front(IdBytes);
    if (R.Misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
      M.BuildId = toHex(Id, /*LowerCase=*/true);
    F.u64(); // protection and flags
  }
  StringRef Name = F.text();
  if (!F.ok())
    return false;

  if ((R.Misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL) {
    // The name ends in a symbol, whose address is given as the offset. The
    // symbols of kernel modules are in the same list as the kernel's.
    if (!Name.consume_front("[kernel.kallsyms]"))
      return true;
    M.Kind = Module::Kernel;
    M.KernelAnchor = Name.str();
    M.KernelStart = FileOffset;
    M.KernelSize = Start + Size - FileOffset;
    if (M.BuildId.empty())
      M.BuildId = File.BuildIds.lookup("[kernel.kallsyms]");
    KernelModule = Builder.module(M);
    return true;
  }
  Mapping Map{Start, Start + Size, FileOffset, std::nullopt};
  if (!isAnonymous(Name)) {
    if (M.BuildId.empty())
      M.BuildId = File.BuildIds.lookup(Name);
    Name.consume_back(" (deleted)");
    M.Path = Name.str();
    Map.Module = Builder.module(M);
  }
  Tasks.map(Pid, Map);
  return true;
}

uint32_t Reader::locateAnew(uint32_t Pid, Process &Owner, uint64_t Address,
                            bool IsReturnAddress) {
  const Mapping *Map = Owner.find(Address - IsReturnAddress);
  if (Map && Map->Module)
    return Builder.location(
        *Map->Module, Address - Map->Start + Map->FileOffset, IsReturnAddress);
  if (!Owner.AnonymousModule) {
    Module M;
    M.Kind = Module::Anonymous;
    M.Pid = Pid;
    M.ParentPid = Owner.ParentPid;
    Owner.AnonymousModule = Builder.module(M);
  }
  return Builder.location(*Owner.AnonymousModule, Address, IsReturnAddress);
}

uint32_t Reader::locate(uint32_t Pid, Process &Owner, uint64_t Address,
                        bool IsReturnAddress) {
  if (!Owner.Version)
    Owner.Version = ++LastVersion;
  uint32_t Tag = Owner.Version * 2 + IsReturnAddress;
  constexpr uint64_t GoldenRatio = 0x9e3779b97f4a7c15;
  RecentAddress &Slot =
      Recent[(Address + Tag) * GoldenRatio >> (64 - RecentBits)];
  if (Slot.Address != Address || Slot.Tag != Tag)
    Slot = {Address, Tag, locateAnew(Pid, Owner, Address, IsReturnAddress)};
  return Slot.Location;
}

uint32_t Reader::eventId(unsigned Index) {
  EventIds.resize(File.Events.size());
  if (EventIds[Index])
    return *EventIds[Index];
  const PerfEvent &E = File.Events[Index];
  bool HasChains = E.Attr.sample_type & PERF_SAMPLE_CALLCHAIN;
  if (!HasChains)
    warn(Path + ": " + E.Name + " has no stacks; record with `perf record -g`");
  else if (E.Attr.exclude_callchain_user)
    warn(Path + ": " + E.Name + " was recorded without the user's frame " +
         "chain; record with `perf record --call-graph fp`");
  // The events keep the order in which the user named them.
  for (const PerfEvent &Earlier : ArrayRef(File.Events).take_front(Index))
    Builder.event(printable(Earlier.Name));
  uint32_t Id = Builder.event(printable(E.Name));
  P.Events[Id].IsClock = E.isClock();
  P.Events[Id].HasUserStacks = HasChains && !E.Attr.exclude_callchain_user;
  EventIds[Index] = Id;
  return Id;
}

Verdict Reader::verdictOf(const Record &R, const PerfSample &S) const {
  if (File.IsFromSampler)
    return R.Misc & perfdata::StackWhole ? Verdict::Whole
           : R.Misc & perfdata::StackCut ? Verdict::Cut
                                         : Verdict::Broken;
  unsigned Limit = File.Events[S.Event].Attr.sample_max_stack;
  return Chain.size() >= (Limit ? Limit : DefaultDepthLimit)
             ? Verdict::UnknownAtLimit
             : Verdict::Unknown;
}

bool Reader::applySample(const Record &R) {
  std::optional<PerfSample> S = File.decodeSample(R);
  if (!S)
    return false;
  Process &Owner = Tasks[S->Pid];
  bool InKernel =
      (R.Misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
  auto Add = [&](uint64_t Address, bool IsReturnAddress) {
    Chain.push_back(
        InKernel ? Builder.location(KernelModule, Address, IsReturnAddress)
                 : locate(S->Pid, Owner, Address, IsReturnAddress));
  };

  Chain.clear();
  if (File.IsFromSampler && R.Misc & perfdata::InKernel)
    Chain.push_back(Builder.location(KernelModule, 0, false));
  // Each context begins with the pc at which it was left.
  bool IsReturnAddress = false;
  for (Fields F(S->Chain); !F.rest().empty();) {
    uint64_t Address = F.u64();
    if (Address < PERF_CONTEXT_MAX) {
      Add(Address, std::exchange(IsReturnAddress, true));
    } else if (Address == PERF_CONTEXT_KERNEL || Address == PERF_CONTEXT_USER) {
      InKernel = Address == PERF_CONTEXT_KERNEL;
      IsReturnAddress = false;
    } else {
      break; // a guest's stack, or garbage from a broken chain
    }
  }
  if (Chain.empty())
    Add(S->Ip, false);

  auto Name = Tasks.ThreadNames.find(S->Tid);
  if (Name == Tasks.ThreadNames.end())
    Name = Tasks.ThreadNames.find(S->Pid);
  uint32_t NameId = Name != Tasks.ThreadNames.end()
                        ? Name->second
                        : P.Strings.intern(S->Pid ? "[unnamed]" : "[idle]");
  Cost One{1, std::clamp<uint64_t>(S->Period, 1, MaxPeriod)};
  Builder.addSample(eventId(S->Event), S->Tid,
                    {Chain, One, NameId, verdictOf(R, *S)});
  return true;
}

/// Returns false if the record is malformed.
bool Reader::apply(const Record &R) {
  Fields F(R.Body);
  switch (R.Type) {
  case PERF_RECORD_SAMPLE:
    return applySample(R);
  case PERF_RECORD_MMAP:
  case PERF_RECORD_MMAP2:
    return applyMmap(R);
  case PERF_RECORD_COMM: {
    uint32_t Pid = F.u32(), Tid = F.u32();
    StringRef Name = F.text().take_front(MaxThreadNameBytes);
    if (!F.ok())
      return false;
    Tasks.ThreadNames[Tid] =
        P.Strings.intern(Name.empty() ? "[unnamed]" : printable(Name));
    if (R.Misc & PERF_RECORD_MISC_COMM_EXEC)
      Tasks.exec(Pid);
    return true;
  }
  case PERF_RECORD_FORK:
  case PERF_RECORD_EXIT: {
    uint32_t Pid = F.u32(), ParentPid = F.u32();
    uint32_t Tid = F.u32(), ParentTid = F.u32();
    if (!F.ok())
      return false;
    if (R.Type == PERF_RECORD_EXIT) {
      if (Pid == Tid)
        Tasks.exit(Pid);
      return true;
    }
    auto Name = Tasks.ThreadNames.find(ParentTid);
    if (Name != Tasks.ThreadNames.end())
      Tasks.ThreadNames[Tid] = uint32_t(Name->second);
    // FORK_EXEC marks a process that was running before perf was.
    if (Pid != ParentPid && !(R.Misc & PERF_RECORD_MISC_FORK_EXEC))
      Tasks.fork(ParentPid, Pid);
    return true;
  }
  case PERF_RECORD_LOST:
    F.u64(); // id
    LostRecords += F.u64();
    return F.ok();
  case PERF_RECORD_LOST_SAMPLES:
    LostSamples += F.u64();
    return F.ok();
  default:
    return true;
  }
}

void Reader::readInOrder() {
  TimeOrder Queue([&](const Record &R) {
    IsFull = IsFull || Tasks.isFull() || Builder.isFull();
    Malformed += !IsFull && !apply(R);
  });
  // Always reading on in the stream that is furthest behind merges them.
  std::multimap<uint64_t, RecordStream *> ByTime;
  for (RecordStream &Stream : File.Streams)
    ByTime.emplace(0, &Stream);
  for (uint64_t Count = 0; !ByTime.empty() && !IsFull; ++Count) {
    auto Next = ByTime.extract(ByTime.begin());
    RecordStream &Stream = *Next.mapped();
    if (Count % 1024 == 0)
      showProgress("reading " + Path, Stream.position(), Stream.end());
    std::optional<Record> R = Stream.next();
    if (!R) {
      if (!Stream.problem().empty())
        warn(Path + ": " + Stream.problem() + "; using what comes before");
      continue;
    }
    if (R->Type < FirstToolRecord) {
      // A record with no time keeps its place.
      if (uint64_t Time = File.timeOf(*R))
        Next.key() = Time;
      if (R->Type == PERF_RECORD_SAMPLE) {
        FirstTime = std::min(FirstTime, Next.key());
        LastTime = std::max(LastTime, Next.key());
      }
      Queue.push(*R, Next.key());
    } else if (R->Type != RecordFinishedRound) {
      File.absorb(*R);
    } else if (File.Streams.size() == 1) {
      Queue.finishRound();
    }
    ByTime.insert(std::move(Next));
  }
  Queue.finish();
}

void Reader::run() {
  readInOrder();
  if (IsFull)
    warn(Path + ": too many distinct stacks or mappings to hold in 2 GiB; " +
         "using the start of the profile");
  if (Malformed)
    warn(Path + ": skipped " + Twine(Malformed) + " malformed records");
  // perf tells of one loss in both ways: as it happens, and summed at the end.
  P.DroppedSamples += std::max(LostRecords, LostSamples);
  if (FirstTime < LastTime)
    P.DurationNs = std::max(P.DurationNs, LastTime - FirstTime);
}

Error readPerfData(ArrayRef<std::string> Paths, Profile &P) {
  ProfileBuilder Builder(P);
  for (const std::string &Path : Paths) {
    Expected<PerfFile> File = PerfFile::open(Path);
    if (!File)
      return createStringError(Path + ": " + toString(File.takeError()));
    Reader(Path, *File, Builder).run();
  }
  return Error::success();
}

} // namespace fpchain::report
