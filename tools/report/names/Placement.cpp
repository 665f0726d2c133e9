// A profile gives offsets in a file, and symbols have addresses. The program
// headers join the two, except in a debug file, which has lost its offsets, and
// in an archive, where they count from the start of a member.
#include "Binaries.h"
#include "read/Fields.h"

#include "llvm/Support/Path.h"

using namespace llvm;

namespace fpchain::report {

constexpr uint64_t PageSizes[] = {4 << 10, 16 << 10, 64 << 10};

std::optional<uint64_t> Binary::addressOf(uint64_t Offset) const {
  for (const Module::Segment &S : Code)
    if (Offset - S.Offset < S.Size)
      return Offset - S.Offset + S.Address;
  return std::nullopt;
}

static void placeByHeaders(Binary &B) {
  for (const ElfFile::Segment &S : B.File.segments())
    if (S.isCode())
      B.Code.push_back({B.Base + S.Offset, S.Address, S.FileBytes});
}

/// The offset that \p S had, if the mapping is of that segment and no more.
static std::optional<uint64_t> offsetOf(const ElfFile::Segment &S,
                                        uint64_t MapOffset, uint64_t MapBytes) {
  if (MapBytes == S.MemoryBytes && (MapOffset - S.Address) % PageSizes[0] == 0)
    return MapOffset;
  // If several sizes of page fit, the header may tell which.
  std::optional<uint64_t> Offset;
  for (uint64_t Page : PageSizes)
    if (MapOffset % Page == 0 &&
        MapBytes == alignTo(S.Address % Page + S.MemoryBytes, Page) &&
        (!Offset || MapOffset + S.Address % Page == S.Offset))
      Offset = MapOffset + S.Address % Page;
  return Offset;
}

/// Places a segment only if one mapping fits it, and fits no other segment.
static void placeByMappings(const Module &M, Binary &B) {
  std::map<const ElfFile::Segment *, std::set<uint64_t>> Offsets;
  for (auto [MapOffset, MapBytes] : M.Extents) {
    SmallVector<std::pair<const ElfFile::Segment *, uint64_t>, 1> Fits;
    for (const ElfFile::Segment &S : B.File.segments())
      if (auto Offset = offsetOf(S, MapOffset, MapBytes); Offset && S.isCode())
        Fits.emplace_back(&S, *Offset);
    if (Fits.size() == 1)
      Offsets[Fits[0].first].insert(Fits[0].second);
  }
  for (const auto &[S, Candidates] : Offsets)
    if (Candidates.size() == 1)
      B.Code.push_back({*Candidates.begin(), S->Address, S->MemoryBytes});
}

Binary placeFile(const Module &M, ElfFile File) {
  Binary B{std::move(File), sys::path::filename(M.Path).str()};
  // patchelf moves a file's code and leaves its build id, so its offsets may
  // not be those that were mapped.
  if (B.File.isDebugOnly() ||
      (!M.BuildId.empty() &&
       count_if(B.File.segments(), std::mem_fn(&ElfFile::Segment::isCode)) ==
           1))
    placeByMappings(M, B);
  if (B.Code.empty() && !B.File.isDebugOnly())
    placeByHeaders(B);
  return B;
}

/// The name in the zip header that \p Before ends with, if it does.
static StringRef zipMemberName(StringRef Before) {
  constexpr size_t FixedBytes = 30, LengthsAt = 26;
  Before = Before.take_back(FixedBytes + 2 * UINT16_MAX);
  for (size_t At = 0; (At = Before.find("PK\3\4", At)) != StringRef::npos;
       ++At) {
    Fields F(Before.substr(At + LengthsAt));
    uint16_t NameBytes = F.u16(), ExtraBytes = F.u16();
    if (F.ok() && F.rest().size() == size_t(NameBytes) + ExtraBytes)
      return sys::path::filename(F.bytes(NameBytes));
  }
  return "";
}

void placeMembers(const Module &M, MemoryBufferRef Archive,
                  std::vector<Binary> &Files) {
  StringRef Bytes = Archive.getBuffer();
  bool ChecksId = Files.empty() && !M.BuildId.empty();
  for (std::pair<uint64_t, uint64_t> Map : M.Extents) {
    auto IsMapped = [&](const Binary &B) {
      return any_of(B.Code, [&](const Module::Segment &S) {
        return S.Offset < Map.first + Map.second &&
               Map.first < S.Offset + S.Size;
      });
    };
    if (Map.first >= Bytes.size() || any_of(Files, IsMapped))
      continue;
    // Whatever the archive's format, a member that is mapped begins on a page.
    constexpr uint64_t Page = PageSizes[0];
    for (uint64_t Base = alignDown(Map.first, Page); Base; Base -= Page) {
      std::optional<ElfFile> File = expectedToOptional(
          ElfFile::parse({Bytes.substr(Base), Archive.getBufferIdentifier()}));
      if (!File)
        continue;
      Binary B{std::move(*File), zipMemberName(Bytes.take_front(Base)).str(),
               Base};
      if (B.Name.empty())
        B.Name = (sys::path::filename(M.Path) + "@0x" + Twine::utohexstr(Base))
                     .str();
      placeByHeaders(B);
      if (!IsMapped(B))
        continue;
      if (!ChecksId || B.File.hasBuildId(M.BuildId))
        Files.push_back(std::move(B));
      break;
    }
  }
}

} // namespace fpchain::report
