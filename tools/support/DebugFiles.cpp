#include "support/DebugFiles.h"
#include "support/KeptFiles.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/CRC.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <lzma.h>
#include <map>
#include <mutex>

using namespace llvm;

namespace fpchain {

std::vector<std::string> DebugSearch::roots() const {
  std::vector<std::string> Roots = DebugDirectories;
  if (!Sysroot.empty())
    Roots.push_back(Sysroot + "/usr/lib/debug");
  Roots.emplace_back("/usr/lib/debug");
  return Roots;
}

static std::string buildIdTail(StringRef Id) {
  return ("/.build-id/" + Id.take_front(2) + "/" + Id.substr(2)).str();
}

std::string perfCachePath(StringRef Id, StringRef Kind) {
  const char *Home = std::getenv("HOME");
  if (!Home || Id.empty())
    return "";
  return (Twine(Home) + "/.debug" + buildIdTail(Id) + "/" + Kind).str();
}

static std::string debuginfodPath(StringRef Id, StringRef Kind) {
  SmallString<128> Path;
  if (const char *Chosen = std::getenv("DEBUGINFOD_CACHE_PATH"))
    Path = Chosen;
  else if (sys::path::cache_directory(Path))
    Path += "/debuginfod_client";
  return (Path + "/" + Id + "/" + Kind).str();
}

static std::optional<ElfFile>
openFirst(ArrayRef<std::string> Paths,
          function_ref<bool(const ElfFile &)> IsRight) {
  for (const std::string &Path : Paths)
    if (std::optional<ElfFile> File = ElfFile::open(Path);
        File && IsRight(*File))
      return File;
  return std::nullopt;
}

/// 0 for a stripped file, and more for each way in which it names its code.
static unsigned detailOf(const ElfFile &File) {
  bool HasDwarf = !File.section(".debug_info").empty() ||
                  !File.section(".zdebug_info").empty();
  return 2 * HasDwarf + !File.object().symbols().empty();
}

/// Appends the files with this build id that lie anywhere in the user's
/// folders, under any name. Each folder is read once.
static void appendIndexed(StringRef Id, const DebugSearch &Search,
                          std::vector<std::string> &Paths) {
  static StringMap<std::multimap<std::string, std::string>> Indexes;
  static std::mutex Lock;
  std::lock_guard Guard(Lock);
  for (const std::string &Folder : Search.DebugDirectories) {
    auto [Index, IsNew] = Indexes.try_emplace(Folder);
    std::error_code EC;
    for (sys::fs::recursive_directory_iterator Next(Folder, EC, false), End;
         IsNew && Next != End; Next.increment(EC))
      if (auto File = ElfFile::open(Next->path()))
        if (std::string Own = File->buildId(); !Own.empty())
          Index->second.emplace(Own.substr(0, 8), Next->path());
    for (auto &[Start, Path] :
         make_range(Index->second.equal_range(Id.take_front(8).str())))
      Paths.push_back(Path);
  }
}

static std::vector<std::string> placesOfCopies(StringRef Id,
                                               const DebugSearch &Search) {
  std::vector<std::string> Paths = {perfCachePath(Id, "elf"), keptPath(Id),
                                    debuginfodPath(Id, "executable")};
  for (const std::string &Root : Search.roots())
    Paths.push_back(Root + buildIdTail(Id));
  appendIndexed(Id, Search, Paths);
  return Paths;
}

std::optional<ElfFile> findBinaryById(StringRef Id, const DebugSearch &Search) {
  return openFirst(placesOfCopies(Id, Search), [&](const ElfFile &File) {
    return File.hasBuildId(Id) && !File.isDebugOnly();
  });
}

std::optional<ElfFile> findDebugFileById(StringRef Id,
                                         const DebugSearch &Search) {
  std::vector<std::string> Paths;
  for (const std::string &Root : Search.roots())
    Paths.push_back(Root + buildIdTail(Id) + ".debug");
  Paths.insert(Paths.end(),
               {debuginfodPath(Id, "debuginfo"), perfCachePath(Id, "debug"),
                keptPath(Id, ".debug")});
  if (auto File = openFirst(
          Paths, [&](const ElfFile &File) { return File.hasBuildId(Id); }))
    return File;
  Paths.clear();
  appendIndexed(Id, Search, Paths);
  return openFirst(Paths, [&](const ElfFile &File) {
    return File.hasBuildId(Id) && File.isDebugOnly();
  });
}

static std::string realPath(const Twine &Path) {
  SmallString<128> Real;
  return sys::fs::real_path(Path, Real) ? Path.str() : Real.str().str();
}

/// The places in which gdb seeks the file \p Name that goes with \p Path.
static std::vector<std::string> linkPlaces(StringRef Path, StringRef Name,
                                           const DebugSearch &Search) {
  std::vector<std::string> Places;
  for (const std::string &Spelling : {Path.str(), realPath(Path)}) {
    SmallString<128> Absolute(Spelling);
    if (sys::fs::make_absolute(Absolute))
      continue;
    StringRef Folder = sys::path::parent_path(Absolute);
    Places.push_back((Folder + "/" + Name).str());
    Places.push_back((Folder + "/.debug/" + Name).str());
    // A root mirrors the folders of the machine that the sysroot stands for.
    if (!Search.Sysroot.empty())
      for (const std::string &Prefix :
           {realPath(Search.Sysroot), Search.Sysroot})
        if ((Folder + "/").str().rfind(Prefix + "/", 0) == 0) {
          Folder = Folder.drop_front(Prefix.size());
          break;
        }
    for (const std::string &Root : Search.roots()) {
      Places.push_back((Root + Folder + "/" + Name).str());
      Places.push_back((Root + "/" + Name).str());
    }
  }
  return Places;
}

/// A debug link is a file's name and, in its last four bytes, its checksum.
static std::optional<ElfFile> followDebugLink(const ElfFile &Binary,
                                              const DebugSearch &Search) {
  StringRef Link = Binary.section(".gnu_debuglink");
  if (Link.size() < 8)
    return std::nullopt;
  std::string Id = Binary.buildId();
  uint32_t Checksum = support::endian::read32le(Link.end() - 4);
  return openFirst(linkPlaces(Binary.path(), Link.split('\0').first, Search),
                   [&](const ElfFile &File) {
                     if (sys::fs::equivalent(File.path(), Binary.path()))
                       return false;
                     if (!Id.empty() && !File.buildId().empty())
                       return File.hasBuildId(Id);
                     return crc32(arrayRefFromStringRef(File.bytes())) ==
                            Checksum;
                   });
}

/// The copy that was stripped least. Without a build id, its code must agree.
static std::optional<ElfFile> findFullerCopy(const ElfFile &Binary,
                                             const DebugSearch &Search) {
  std::string Id = Binary.buildId();
  StringRef Code = Binary.section(".text");
  std::vector<std::string> Paths = placesOfCopies(Id, Search);
  for (const std::string &Folder : Search.DebugDirectories)
    Paths.push_back((Folder + "/" + sys::path::filename(Binary.path())).str());
  std::optional<ElfFile> Best;
  for (const std::string &Path : Paths)
    if (std::optional<ElfFile> File = ElfFile::open(Path);
        File && detailOf(*File) > detailOf(Best ? *Best : Binary) &&
        (Id.empty() ? !Code.empty() && File->section(".text") == Code
                    : File->hasBuildId(Id)))
      Best = std::move(File);
  return Best;
}

/// MiniDebugInfo: an ELF file with the symbols that .dynsym lacks, in xz.
static std::optional<ElfFile> unpackDebugData(const ElfFile &Binary) {
  constexpr size_t MaxBytes = size_t(1) << 30;
  StringRef Packed = Binary.section(".gnu_debugdata");
  if (Packed.empty())
    return std::nullopt;
  for (size_t Room = Packed.size() * 16; Room <= MaxBytes; Room *= 4) {
    auto Plain = WritableMemoryBuffer::getNewUninitMemBuffer(Room);
    uint64_t MemoryLimit = MaxBytes;
    size_t Read = 0, Written = 0;
    lzma_ret Result = lzma_stream_buffer_decode(
        &MemoryLimit, 0, nullptr, Packed.bytes_begin(), &Read, Packed.size(),
        reinterpret_cast<uint8_t *>(Plain->getBufferStart()), &Written, Room);
    if (Result == LZMA_OK)
      return ElfFile::own(MemoryBuffer::getMemBufferCopy(
          {Plain->getBufferStart(), Written}, Binary.path()));
    if (Result != LZMA_BUF_ERROR)
      break;
  }
  return std::nullopt;
}

std::optional<ElfFile> findDebugFile(const ElfFile &Binary,
                                     const DebugSearch &Search) {
  if (auto File = findDebugFileById(Binary.buildId(), Search))
    return File;
  if (auto File = followDebugLink(Binary, Search))
    return File;
  if (auto File = findFullerCopy(Binary, Search))
    return File;
  return unpackDebugData(Binary);
}

namespace {
/// GNU's .gnu_debugaltlink, or DWARF 5's .debug_sup, which both files have.
struct SupplementLink {
  StringRef Name, Id;

  explicit SupplementLink(const ElfFile &File) {
    std::tie(Name, Id) = File.section(".gnu_debugaltlink").split('\0');
    DataExtractor Data(File.section(".debug_sup"), /*IsLittleEndian=*/true, 0);
    if (!Data.size())
      return;
    uint64_t At = 3; // past the version, and whether this is the supplement
    Name = Data.getCStrRef(&At);
    uint64_t IdBytes = Data.getULEB128(&At);
    Id = Data.getBytes(&At, IdBytes);
  }
};
} // namespace

StringRef supplementName(const ElfFile &Debug) {
  return SupplementLink(Debug).Name;
}

std::optional<ElfFile> findSupplement(const ElfFile &Debug,
                                      const DebugSearch &Search) {
  SupplementLink Link(Debug);
  if (Link.Name.empty() || Link.Id.empty())
    return std::nullopt;
  std::string Id = toHex(Link.Id, /*LowerCase=*/true);
  if (auto File = findDebugFileById(Id, Search))
    return File;
  std::vector<std::string> Places = {(Search.Sysroot + Link.Name).str(),
                                     Link.Name.str()};
  StringRef InRoot = Link.Name;
  InRoot.consume_front("/usr/lib/debug/");
  for (StringRef Name : {InRoot, sys::path::filename(Link.Name)})
    append_range(Places, linkPlaces(Debug.path(), Name, Search));
  return openFirst(Places, [&](const ElfFile &File) {
    SupplementLink Own(File);
    return File.hasBuildId(Id) || (Own.Name.empty() && Own.Id == Link.Id);
  });
}

} // namespace fpchain
