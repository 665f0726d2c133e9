// Replays the records of perf.data files into a profile, in the order of time.
#include "Console.h"
#include "Fields.h"
#include "Load.h"
#include "SampleReader.h"
#include "TimeOrder.h"

using namespace llvm;

namespace fpchain::report {
namespace {

constexpr size_t MaxThreadNameBytes = 64;
constexpr uint32_t RecordDeferredChain = 22; // since Linux 6.19

class Reader {
public:
  Reader(StringRef Path, PerfFile &File, ProfileBuilder &Builder,
         const DebugSearch &Search)
      : Path(Path), File(File), Builder(Builder), P(Builder.P),
        Places(File, Builder), Samples(Path, File, Places, Builder, Search) {}
  void run();

private:
  /// perf tells of one loss in both ways: as it happens, and summed at the end.
  struct Loss {
    uint64_t Records = 0, Samples = 0;
  };

  void readInOrder();
  bool apply(const Record &R);
  bool applyName(const Record &R);
  bool applyTask(const Record &R);

  StringRef Path;
  PerfFile &File;
  ProfileBuilder &Builder;
  Profile &P;
  Locator Places;
  SampleReader Samples;
  std::map<unsigned, Loss> Losses; ///< By the file's event.
  uint64_t Malformed = 0;
  bool IsFull = false;
};

} // namespace

bool Reader::applyName(const Record &R) {
  Fields F(R.Body);
  uint32_t Pid = F.u32(), Tid = F.u32();
  StringRef Name = F.text().take_front(MaxThreadNameBytes);
  if (!F.ok())
    return false;
  uint32_t Id = P.Strings.intern(Name.empty() ? "[unnamed]" : printable(Name));
  Places.Tasks.ThreadNames[Tid] = Id;
  if (Pid == Tid)
    P.ProcessNames[Pid] = Id;
  if (R.Misc & PERF_RECORD_MISC_COMM_EXEC) {
    Places.Tasks.exec(Pid);
    Builder.Parents.erase(Pid);
  }
  return true;
}

bool Reader::applyTask(const Record &R) {
  Processes &Tasks = Places.Tasks;
  Fields F(R.Body);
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
  if (Name != Tasks.ThreadNames.end()) {
    uint32_t Id = Name->second;
    Tasks.ThreadNames[Tid] = Id;
    if (Pid == Tid)
      P.ProcessNames[Pid] = Id;
  }
  // FORK_EXEC marks a process that was running before perf was.
  if (Pid != ParentPid && !(R.Misc & PERF_RECORD_MISC_FORK_EXEC)) {
    Tasks.fork(ParentPid, Pid);
    Builder.Parents[Pid] = ParentPid;
  }
  return true;
}

/// Returns false if the record is malformed.
bool Reader::apply(const Record &R) {
  Fields F(R.Body);
  switch (R.Type) {
  case PERF_RECORD_SAMPLE:
    return Samples.addSample(R);
  case RecordDeferredChain:
    return Samples.addDeferredChain(R);
  case PERF_RECORD_MMAP:
  case PERF_RECORD_MMAP2:
    return Places.map(R);
  case PERF_RECORD_COMM:
    return applyName(R);
  case PERF_RECORD_FORK:
  case PERF_RECORD_EXIT:
    return applyTask(R);
  case PERF_RECORD_LOST: {
    unsigned Index = File.eventOfId(F.u64()).value_or(0);
    Losses[Index].Records += F.u64();
    return F.ok();
  }
  case PERF_RECORD_LOST_SAMPLES:
    Losses[File.eventOf(R).value_or(0)].Samples += F.u64();
    return F.ok();
  default:
    return true;
  }
}

void Reader::readInOrder() {
  TimeOrder Queue([&](const Record &R) {
    IsFull = IsFull || Places.Tasks.isFull() || Builder.isFull();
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
  Samples.finish();
  Builder.finishFile();
  markReplacedFiles(Path, Places.KnownByPath, P);
  if (IsFull)
    warn(Path + ": too many distinct stacks or mappings to hold in 2 GiB; " +
         "using the start of the profile");
  if (Malformed)
    warn(Path + ": skipped " + Twine(Malformed) + " malformed records");
  // A buffer that events share blames all of its losses on one of them.
  Loss Sum;
  for (auto [Index, Lost] : Losses) {
    Sum.Records += Lost.Records;
    Sum.Samples += Lost.Samples;
  }
  P.DroppedSamples += std::max(Sum.Records, Sum.Samples);
  for (auto [Index, Lost] : Losses)
    if (std::optional<uint32_t> Id = Samples.sampledEvent(Index))
      P.Events[*Id].Lost +=
          Sum.Records > Sum.Samples ? Lost.Records : Lost.Samples;
}

Error readPerfData(ArrayRef<std::string> Paths, const LoadOptions &Options,
                   Profile &P) {
  ProfileBuilder Builder(P, Options.KeepSamples);
  for (const std::string &Path : Paths) {
    Expected<PerfFile> File = PerfFile::open(Path);
    if (File) {
      Reader(Path, *File, Builder, Options.Symbols).run();
      continue;
    }
    // A child that is ended as it starts can leave its file empty.
    Error Fatal = handleErrors(File.takeError(), [&](const ErrorInfoBase &E) {
      std::string Message = Path + ": " + E.message();
      if (Paths.size() == 1 ||
          E.convertToErrorCode() != std::errc::no_message_available)
        return createStringError(Message);
      warn(Message + "; skipping it");
      return Error(Error::success());
    });
    if (Fatal)
      return Fatal;
  }
  Builder.finish();
  return Error::success();
}

} // namespace fpchain::report
