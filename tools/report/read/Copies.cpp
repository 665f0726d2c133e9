#include "Copies.h"
#include "Fields.h"

using namespace llvm;

namespace fpchain::report {

/// Each has 384 KiB of caches.
constexpr size_t MaxSpaces = 128;

void Copies::map(process::AddressSpace &Space, const Mapping &M) {
  process::Mapping Region;
  Region.Start = M.Start;
  Region.End = M.End;
  if (M.Module)
    for (const Binary &B : Files.all(P.Modules[*M.Module])) {
      auto IsMapped = [&](const Module::Segment &S) {
        return S.Offset < M.FileOffset + (M.End - M.Start) &&
               M.FileOffset < S.Offset + S.Size;
      };
      if (B.File.isDebugOnly() || none_of(B.Code, IsMapped))
        continue;
      process::ObjectFile::Pointer &Object = Objects[&B];
      if (!Object)
        Object = process::ObjectFile::borrow(B.File.bytes());
      Region.Offset = M.FileOffset - B.Base;
      Space.map(Region, Object);
      return;
    }
  Space.map(Region, nullptr);
}

process::AddressSpace &Copies::spaceOf(const Process &Owner) {
  if (Spaces.size() == MaxSpaces && !Spaces.count(Owner.CodeVersion))
    Spaces.clear();
  auto [Entry, IsNew] = Spaces.try_emplace(Owner.CodeVersion);
  if (IsNew)
    for (const Mapping *M : Owner.code())
      map(Entry->second, *M);
  return Entry->second;
}

process::Stack Copies::unwind(const Process &Owner, const PerfSample &S,
                              uint64_t Mask) {
  process::AddressSpace &Space = spaceOf(Owner);
  if (!Space.program())
    return {};
  SmallVector<uint64_t, 64> Values;
  for (Fields F(S.Registers); !F.rest().empty();)
    Values.push_back(F.u64());
  unwind::Registers From = Space.registersFromPerf(Mask, Values.data());
  if (!From.has(Space.machine().Pc) || !From.has(Space.machine().Sp))
    return {};
  return Space.walkCopy(From, S.StackCopy);
}

} // namespace fpchain::report
