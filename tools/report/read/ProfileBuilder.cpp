#include "ProfileBuilder.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace fpchain::report {

constexpr size_t MaxBytes = size_t(2) << 30;
/// What an entry of any table costs beside its contents, index included.
constexpr size_t EntryBytes = 128;
/// Pids are reused, so a line of descent can be a circle.
constexpr size_t MaxGenerations = 16;

uint32_t ProfileBuilder::module(const Module &M) {
  std::string Name = (Twine(unsigned(M.Kind)) + " " + Twine(M.KernelStart) +
                      " " + Twine(M.Inode) + " " + Twine(M.Generation) + " " +
                      M.BuildId + " " + M.Path)
                         .str();
  if (M.WasDeleted)
    Name += " (deleted)";
  for (uint32_t Pid : M.Pids)
    Name += " " + std::to_string(Pid);
  auto [Entry, IsNew] = ModuleIds.try_emplace(Name, P.Modules.size());
  if (IsNew) {
    P.Modules.push_back(M);
    Bytes += EntryBytes + sizeof M + 2 * Name.size() + M.KernelAnchor.size();
  }
  return Entry->second;
}

uint32_t ProfileBuilder::event(StringRef Name) {
  auto [Entry, IsNew] = EventIds.try_emplace(Name, P.Events.size());
  if (IsNew)
    P.Events.emplace_back().Name = Name.str();
  return Entry->second;
}

uint32_t ProfileBuilder::location(Marker Kind) {
  Module Markers;
  Markers.Kind = Module::Marker;
  return location(module(Markers), uint64_t(Kind), /*IsReturnAddress=*/false);
}

std::pair<uint32_t, uint64_t> ProfileBuilder::pythonSite(StringRef Text,
                                                         uint64_t NameBytes) {
  Module Python;
  Python.Kind = Module::Python;
  uint32_t Id = module(Python);
  auto &Sites = P.Modules[Id].Sites;
  auto [Entry, IsNew] = SiteIds.try_emplace(Text, Sites.size());
  if (IsNew) {
    Sites.emplace_back(Text, NameBytes);
    Bytes += EntryBytes + 2 * Text.size();
  }
  return {Id, 2 * uint64_t(Entry->second)};
}

uint32_t ProfileBuilder::stack(uint32_t EventId, const Stack &S) {
  Key = {EventId, S.ThreadName,
         uint32_t(S.Ending) << 2 | S.OutranCopy << 1 | S.IsTrusted};
  append_range(Key, S.Locations);
  auto AsText = [](ArrayRef<uint32_t> Words) {
    return StringRef(reinterpret_cast<const char *>(Words.data()),
                     Words.size() * sizeof(uint32_t));
  };
  uint32_t Hash = xxh3_64bits(AsText(Key));
  auto Found = StackIds.find({AsText(Key), Hash});
  if (Found != StackIds.end())
    return Found->second;

  std::vector<Stack> &Stacks = P.Events[EventId].Stacks;
  ArrayRef<uint32_t> Stored = ArrayRef(Key).copy(P.StackStorage);
  StackIds[{AsText(Stored), Hash}] = Stacks.size();
  Stack &New = Stacks.emplace_back(S);
  New.Locations = Stored.take_back(S.Locations.size());
  New.Total = {};
  Bytes += EntryBytes + AsText(Stored).size();
  return Stacks.size() - 1;
}

void ProfileBuilder::addSample(uint32_t EventId, const Origin &From,
                               const Stack &S) {
  Event &E = P.Events[EventId];
  E.Total += S.Total;
  auto [T, IsNewThread] = E.Threads.try_emplace(From.Tid);
  T->second.Name = S.ThreadName;
  T->second.Pid = From.Pid;
  T->second.Total += S.Total;
  Bytes += IsNewThread * EntryBytes;

  if (From.TimeNs) {
    uint64_t Waited = E.Unit == Event::WaitTime ? S.Total.Weight : 0;
    FileStartNs =
        std::min(FileStartNs, From.TimeNs - std::min(From.TimeNs, Waited));
    FileEndNs = std::max(FileEndNs, From.TimeNs);
  }

  uint32_t StackId = stack(EventId, S);
  E.Stacks[StackId].Total += S.Total;
  if (KeepsSamples) {
    E.Samples.push_back({From.TimeNs, S.Total.Weight, StackId, From.Tid});
    Bytes += sizeof(Sample);
  }
}

void ProfileBuilder::finishFile() {
  uint64_t Start = std::exchange(FileStartNs, UINT64_MAX);
  uint64_t End = std::exchange(FileEndNs, 0);
  if (!End)
    return;
  P.DurationNs = std::max(P.DurationNs, End - Start);
  P.StartNs = P.EndNs ? std::min(P.StartNs, Start) : Start;
  P.EndNs = std::max(P.EndNs, End);
}

void ProfileBuilder::finish() {
  for (Event &E : P.Events)
    stable_sort(E.Samples, [](const Sample &A, const Sample &B) {
      return A.TimeNs < B.TimeNs;
    });
  for (Module &M : P.Modules)
    while (M.Pids.size() > 1 && M.Pids.size() < MaxGenerations) {
      auto Parent = Parents.find(M.Pids.back());
      if (Parent == Parents.end())
        break;
      M.Pids.push_back(Parent->second);
    }
}

bool ProfileBuilder::isFull() const {
  return Bytes + (P.Locations.size() + P.Strings.size()) * EntryBytes >
         MaxBytes;
}

} // namespace fpchain::report
