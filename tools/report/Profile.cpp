#include "Profile.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace fpchain::report {

uint32_t StringPool::intern(StringRef Text) {
  auto [Entry, IsNew] = Ids.try_emplace(Text, Strings.size());
  if (IsNew)
    Strings.push_back(Entry->getKey());
  return Entry->second;
}

double Event::percent(Cost C) const {
  return Total.Weight ? 100.0 * double(C.Weight) / double(Total.Weight) : 0;
}

Cost Event::costWhere(function_ref<bool(const Stack &)> Counts) const {
  Cost Sum;
  for (const Stack &S : make_filter_range(Stacks, Counts))
    Sum += S.Total;
  return Sum;
}

void Event::keepOnly(function_ref<bool(const Sample &)> Keeps) {
  erase_if(Samples, [&](const Sample &S) { return !Keeps(S); });
  std::vector<Stack> OldStacks = std::exchange(Stacks, {});
  std::map<uint32_t, Thread> OldThreads = std::exchange(Threads, {});
  std::vector<std::optional<uint32_t>> NewIds(OldStacks.size());
  Total = {};
  for (Sample &S : Samples) {
    std::optional<uint32_t> &NewId = NewIds[S.Stack];
    if (!NewId) {
      NewId = Stacks.size();
      Stacks.emplace_back(OldStacks[S.Stack]).Total = {};
    }
    S.Stack = *NewId;
    Thread &T = Threads[S.Tid];
    T.Name = Stacks[S.Stack].ThreadName;
    T.Pid = OldThreads[S.Tid].Pid;
    for (Cost *Sum : {&Total, &T.Total, &Stacks[S.Stack].Total})
      *Sum += {1, S.Weight};
  }
}

void Profile::expand(const Stack &S, std::vector<Frame> &Result) const {
  Result.clear();
  for (uint32_t Id : reverse(S.Locations))
    for (Frame F : frames(Id))
      if (Result.empty() || Result.back().Function != F.Function ||
          !function(F).IsPlaceholder)
        Result.push_back(F);
}

std::vector<MergedStack> mergeByName(const Profile &P, const Event &E,
                                     bool KeepThreadsApart) {
  // A 128-bit digest stands in for the names, which would double the memory.
  std::vector<std::pair<std::pair<uint64_t, uint64_t>, const Stack *>> Digests;
  Digests.reserve(E.Stacks.size());
  std::vector<Frame> Frames;
  std::vector<uint32_t> Names;
  for (const Stack &S : E.Stacks) {
    P.expand(S, Frames);
    Names.assign(1, KeepThreadsApart ? S.ThreadName : 0);
    for (Frame F : Frames) {
      const Function &Fn = P.function(F);
      Names.push_back(Fn.Name * 2 + (Fn.Kind == Function::Kernel));
      if (Fn.Kind == Function::Interpreted && Fn.SourceFile)
        Names.insert(Names.end(), {UINT32_MAX, Fn.SourceFile, F.Line});
    }
    XXH128_hash_t Digest =
        xxh3_128bits({reinterpret_cast<const uint8_t *>(Names.data()),
                      Names.size() * sizeof(uint32_t)});
    Digests.push_back({{Digest.low64, Digest.high64}, &S});
  }
  llvm::sort(Digests);
  std::vector<MergedStack> Merged;
  Merged.reserve(Digests.size());
  for (size_t I = 0; I < Digests.size(); ++I) {
    if (I == 0 || Digests[I].first != Digests[I - 1].first)
      Merged.push_back({Digests[I].second, {}});
    Merged.back().Total += Digests[I].second->Total;
  }
  llvm::sort(Merged, [](const MergedStack &A, const MergedStack &B) {
    return std::tie(B.Total.Weight, A.Example) <
           std::tie(A.Total.Weight, B.Example);
  });
  return Merged;
}

} // namespace fpchain::report
