#include "PerfFile.h"
#include "Fields.h"
#include "formats/PerfData.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/bit.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace fpchain::report {

constexpr uint64_t PipeHeaderBytes = 16, FileHeaderBytes = 104;
constexpr uint64_t SectionBytes = 16; // an offset and a size
constexpr uint64_t FeatureBuildIds = 2, FeatureEventNames = 12;
constexpr uint16_t MiscBuildIdHasSize = 1 << 15;

// Far beyond real files; they bound what a damaged header can ask for.
constexpr uint64_t MaxEvents = 4096, MaxAttrBytes = 4096, MaxNameBytes = 256;
constexpr uint64_t MaxIds = 1 << 20, MaxFeatureBytes = 64 << 20;

bool PerfEvent::isClock() const {
  return Attr.type == PERF_TYPE_SOFTWARE &&
         (Attr.config == PERF_COUNT_SW_CPU_CLOCK ||
          Attr.config == PERF_COUNT_SW_TASK_CLOCK);
}

bool PerfEvent::hasCallBranches() const {
  return Attr.sample_type & PERF_SAMPLE_BRANCH_STACK &&
         Attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

bool PerfEvent::hasStackCopies() const {
  return Attr.sample_type & PERF_SAMPLE_REGS_USER &&
         Attr.sample_type & PERF_SAMPLE_STACK_USER &&
         (Attr.exclude_callchain_user ||
          !(Attr.sample_type & PERF_SAMPLE_CALLCHAIN));
}

static std::string genericName(const perf_event_attr &Attr) {
  static const char *const Hardware[] = {"cycles",           "instructions",
                                         "cache-references", "cache-misses",
                                         "branches",         "branch-misses"};
  static const char *const Software[] = {"cpu-clock", "task-clock",
                                         "page-faults", "context-switches"};
  uint32_t Config = Attr.config;
  if (Attr.type == PERF_TYPE_HARDWARE && Config < std::size(Hardware))
    return Hardware[Config];
  if (Attr.type == PERF_TYPE_SOFTWARE && Config < std::size(Software))
    return Software[Config];
  return "event-" + utostr(Attr.type) + "-" + utostr(Attr.config);
}

/// A hybrid processor counts one event once for each kind of core. They keep
/// their generic name, under which they are added up.
static bool isPerCoreKind(const perf_event_attr &Attr) {
  return Attr.type == PERF_TYPE_HARDWARE && Attr.config >> 32;
}

void PerfFile::addEvent(StringRef Attr, StringRef Ids) {
  if (Events.size() == MaxEvents || Attr.size() < PERF_ATTR_SIZE_VER0)
    return;
  for (Fields F(Ids); F.rest().size() >= 8 && EventOfId.size() < MaxIds;)
    EventOfId[F.u64()] = Events.size();
  PerfEvent &E = Events.emplace_back();
  memcpy(&E.Attr, Attr.data(), std::min(Attr.size(), sizeof E.Attr));
  E.Name = genericName(E.Attr);
}

void PerfFile::addBuildId(uint16_t Misc, StringRef Body) {
  Fields F(Body);
  F.u32(); // pid
  StringRef Id = F.bytes(20);
  uint8_t Size = F.u32();
  StringRef Path = F.text();
  if (F.ok())
    BuildIds[Path] = toHex(Misc & MiscBuildIdHasSize ? Id.take_front(Size) : Id,
                           /*LowerCase=*/true);
}

void PerfFile::addFeature(uint64_t Feature, StringRef Body) {
  Fields F(Body);
  if (Feature == FeatureBuildIds) {
    while (F.ok()) {
      F.u32(); // type
      uint16_t Misc = F.u16(), Size = F.u16();
      addBuildId(Misc, F.bytes(uint64_t(Size) - 8));
    }
  } else if (Feature == FeatureEventNames) {
    uint32_t Count = F.u32(), AttrBytes = F.u32();
    for (PerfEvent &E : MutableArrayRef(Events).take_front(Count)) {
      F.bytes(AttrBytes);
      uint32_t NumIds = F.u32();
      StringRef Name = F.text(F.u32());
      F.bytes(NumIds, 8);
      if (F.ok() && !Name.empty() && !isPerCoreKind(E.Attr))
        E.Name = Name.take_front(MaxNameBytes).str();
    }
  }
}

void PerfFile::absorb(const Record &R) {
  Fields F(R.Body);
  if (R.Type == RecordAttr) {
    F.u32(); // type
    uint32_t Size = F.u32();
    addEvent(R.Body.take_front(Size), R.Body.substr(Size));
  } else if (R.Type == RecordBuildId) {
    addBuildId(R.Misc, R.Body);
  } else if (R.Type == RecordFeature) {
    uint64_t Feature = F.u64();
    addFeature(Feature, F.rest());
  } else if (R.Type == perfdata::EventUpdate && IsFromSampler &&
             F.u64() == perfdata::UpdateOfName) {
    if (std::optional<unsigned> Index = eventOfId(F.u64()))
      Events[*Index].Name = F.text().take_front(MaxNameBytes).str();
  }
}

static Error checkMagic(StringRef Header) {
  if (Header.empty())
    return createStringError(std::errc::no_message_available,
                             "the file is empty");
  if (Header.starts_with("2ELIFREP"))
    return createStringError("big-endian profiles are not supported");
  if (Header.starts_with("\177ELF"))
    return createStringError("this is a program, not a profile; run it with "
                             "`fpchain record` or build it with -p");
  if (!StringRef("PERFILE2").starts_with(Header.take_front(8)))
    return createStringError("not a perf.data file");
  return Error::success();
}

Error PerfFile::readHeader(std::unique_ptr<InputFile> File) {
  std::string Header = File->read(0, FileHeaderBytes);
  if (Error E = checkMagic(Header))
    return E;
  uint64_t FileBytes = File->size();
  Fields F(Header);
  F.u64(); // magic
  if (F.u64() == PipeHeaderBytes) {
    Streams.emplace_back(std::move(File), PipeHeaderBytes, FileBytes);
    return Error::success();
  }
  uint64_t EntryBytes = F.u64();
  uint64_t AttrsAt = F.u64(), AttrsBytes = F.u64();
  uint64_t DataAt = F.u64(), DataBytes = F.u64();
  F.bytes(SectionBytes); // event types, no longer used
  uint64_t Features = F.u64();
  if (!F.ok() || AttrsAt > FileBytes || AttrsBytes > FileBytes - AttrsAt ||
      DataAt > FileBytes)
    return createStringError("the header is cut short or damaged");
  if (EntryBytes < PERF_ATTR_SIZE_VER0 + SectionBytes ||
      EntryBytes > MaxAttrBytes || AttrsBytes < EntryBytes ||
      AttrsBytes / EntryBytes > MaxEvents || DataAt + DataBytes < DataAt)
    return createStringError("the header is damaged");

  auto ReadSection = [&](StringRef Descriptor, uint64_t Limit) {
    Fields Section(Descriptor);
    uint64_t At = Section.u64();
    return File->read(At, std::min(Section.u64(), Limit));
  };
  uint64_t IdBytesLeft = MaxIds * 8;
  for (uint64_t I = 0; I < AttrsBytes / EntryBytes; ++I) {
    std::string Bytes = File->read(AttrsAt + I * EntryBytes, EntryBytes);
    StringRef Entry = Bytes;
    std::string Ids = ReadSection(Entry.take_back(SectionBytes), IdBytesLeft);
    IdBytesLeft -= Ids.size();
    addEvent(Entry.take_front(EntryBytes - SectionBytes), Ids);
  }

  IsFromSampler = File->read(DataAt - sizeof(perfdata::Stamp), 8) ==
                  StringRef(perfdata::StampMagic, 8);

  // A recorder that was killed never wrote the size, nor any feature.
  uint64_t DataEnd = DataBytes ? DataAt + DataBytes : FileBytes;
  for (uint64_t Feature : {FeatureBuildIds, FeatureEventNames}) {
    if (!(Features >> Feature & 1) || DataEnd >= FileBytes)
      continue;
    uint64_t Index = popcount(Features & ((uint64_t(1) << Feature) - 1));
    std::string Descriptor =
        File->read(DataEnd + Index * SectionBytes, SectionBytes);
    addFeature(Feature, ReadSection(Descriptor, MaxFeatureBytes));
  }
  Streams.emplace_back(std::move(File), DataAt, DataEnd);
  return Error::success();
}

Expected<PerfFile> PerfFile::open(StringRef Path) {
  bool IsDirectory = sys::fs::is_directory(Path);
  std::string First = (Path + (IsDirectory ? "/data" : "")).str();
  if (IsDirectory && !sys::fs::is_regular_file(First))
    return createStringError("this is a directory, not a profile");
  auto File = InputFile::open(First);
  if (!File)
    return File.takeError();
  PerfFile Result;
  if (Error E = Result.readHeader(std::move(*File)))
    return E;
  for (unsigned I = 0; IsDirectory; ++I) {
    std::string Part = First + "." + utostr(I);
    if (!sys::fs::is_regular_file(Part))
      break;
    auto More = InputFile::open(Part);
    if (!More)
      return More.takeError();
    uint64_t Size = (*More)->size();
    Result.Streams.emplace_back(std::move(*More), 0, Size);
  }
  return Result;
}

/// Returns a word of a record. \p Skipped has a bit for each word before it: a
/// sample's are counted from its start, and other records' from their end.
static uint64_t wordAfter(const Record &R, uint64_t Skipped) {
  size_t Reach = (popcount(Skipped) + size_t(1)) * 8;
  if (Reach > R.Body.size())
    return 0;
  return support::endian::read64le(R.Type == PERF_RECORD_SAMPLE
                                       ? R.Body.begin() + Reach - 8
                                       : R.Body.end() - Reach);
}

std::optional<unsigned> PerfFile::eventOf(const Record &R) const {
  if (Events.empty())
    return std::nullopt;
  // perf sees to it that all events have their id in the same place.
  uint64_t Type = Events[0].Attr.sample_type;
  if (Events.size() == 1 || !(Type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
    return 0;
  uint64_t Skipped = PERF_SAMPLE_CPU | PERF_SAMPLE_STREAM_ID;
  if (R.Type == PERF_RECORD_SAMPLE)
    Skipped =
        PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
  uint64_t Id =
      wordAfter(R, Type & PERF_SAMPLE_IDENTIFIER ? 0 : Type & Skipped);
  if (Id == 0) // perf made the record up, to describe a running process
    return 0;
  return eventOfId(Id);
}

std::optional<unsigned> PerfFile::eventOfId(uint64_t Id) const {
  auto Found = EventOfId.find(Id);
  if (Found == EventOfId.end())
    return std::nullopt;
  return Found->second;
}

uint64_t PerfFile::timeOf(const Record &R) const {
  std::optional<unsigned> Event = eventOf(R);
  if (!Event)
    return 0;
  const perf_event_attr &Attr = Events[*Event].Attr;
  bool IsSample = R.Type == PERF_RECORD_SAMPLE;
  if (!(Attr.sample_type & PERF_SAMPLE_TIME) ||
      !(IsSample || Attr.sample_id_all))
    return 0;
  uint64_t Skipped =
      IsSample ? PERF_SAMPLE_IP | PERF_SAMPLE_TID
               : PERF_SAMPLE_CPU | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_ID;
  return wordAfter(R, Attr.sample_type & (Skipped | PERF_SAMPLE_IDENTIFIER));
}

} // namespace fpchain::report
