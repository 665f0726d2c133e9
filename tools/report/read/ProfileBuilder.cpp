#include "ProfileBuilder.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace fpchain::report {

constexpr size_t MaxBytes = size_t(2) << 30;
/// What an entry of any table costs beside its contents, index included.
constexpr size_t EntryBytes = 128;

uint32_t ProfileBuilder::module(const Module &M) {
  std::string Name = (Twine(unsigned(M.Kind)) + " " + Twine(M.Pid) + " " +
                      Twine(M.KernelStart) + " " + M.BuildId + " " + M.Path)
                         .str();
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

void ProfileBuilder::addSample(uint32_t EventId, uint32_t Tid,
                               const Stack &Sample) {
  Event &E = P.Events[EventId];
  E.Total += Sample.Total;
  auto [T, IsNewThread] = E.Threads.try_emplace(Tid);
  T->second.Name = Sample.ThreadName;
  T->second.Total += Sample.Total;
  Bytes += IsNewThread * EntryBytes;

  Key = {EventId, Sample.ThreadName, uint32_t(Sample.Ending)};
  append_range(Key, Sample.Locations);
  auto AsText = [](ArrayRef<uint32_t> Words) {
    return StringRef(reinterpret_cast<const char *>(Words.data()),
                     Words.size() * sizeof(uint32_t));
  };
  uint32_t Hash = xxh3_64bits(AsText(Key));
  auto Found = StackIds.find({AsText(Key), Hash});
  if (Found != StackIds.end()) {
    E.Stacks[Found->second].Total += Sample.Total;
    return;
  }
  ArrayRef<uint32_t> Stored = ArrayRef(Key).copy(P.StackStorage);
  StackIds[{AsText(Stored), Hash}] = E.Stacks.size();
  E.Stacks.push_back(Sample);
  E.Stacks.back().Locations = Stored.take_back(Sample.Locations.size());
  Bytes += EntryBytes + AsText(Stored).size();
}

bool ProfileBuilder::isFull() const {
  return Bytes + (P.Locations.size() + P.Strings.size()) * EntryBytes >
         MaxBytes;
}

} // namespace fpchain::report
