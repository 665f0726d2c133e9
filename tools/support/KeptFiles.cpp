#include "support/KeptFiles.h"

#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace fpchain {

constexpr uint64_t MaxFileBytes = uint64_t(1) << 30;
constexpr uint64_t MaxCacheBytes = uint64_t(4) << 30;
constexpr std::chrono::hours MaxIdleTime(30 * 24);

static std::string cacheFolder() {
  if (const char *Chosen = std::getenv("FPCHAIN_KEEP"))
    return Chosen;
  SmallString<128> Cache;
  return sys::path::cache_directory(Cache) ? (Cache + "/fpchain/build-id").str()
                                           : "";
}

std::string keptPath(StringRef Id, StringRef Suffix) {
  std::string Folder = cacheFolder();
  if (Folder.empty() || Id.empty())
    return "";
  // pruneCache removes only files with this prefix. The rest of the name is as
  // much of the id as a profile holds.
  return (Folder + "/llvmcache-" + Id.take_front(40).rtrim('0') + Suffix).str();
}

/// A package manager can bring these back, and they are large.
static bool isSystems(StringRef Path) {
  return (Path.starts_with("/usr/") && !Path.starts_with("/usr/local/") &&
          !Path.starts_with("/usr/src/")) ||
         Path.starts_with("/lib/") || Path.starts_with("/lib64/");
}

static void store(const ElfFile &File, const std::string &Path) {
  // Stripping leaves the build id alone, so the largest copy is the best.
  uint64_t Bytes = File.bytes().size(), KeptBytes = 0;
  if (isSystems(File.path()) || Bytes > MaxFileBytes ||
      (!sys::fs::file_size(Path, KeptBytes) && KeptBytes >= Bytes) ||
      sys::fs::create_directories(cacheFolder(), /*IgnoreExisting=*/true,
                                  sys::fs::owner_all))
    return;
  CachePruningPolicy Policy;
  Policy.Interval = std::chrono::seconds(60);
  Policy.Expiration = MaxIdleTime;
  Policy.MaxSizeBytes = MaxCacheBytes;
  pruneCache(cacheFolder(), Policy);
  // It is renamed into place once it is whole.
  auto Copy = expectedToOptional(sys::fs::TempFile::create(Path + ".%%%%%%"));
  if (!Copy)
    return;
  raw_fd_ostream OS(Copy->FD, /*shouldClose=*/false, /*unbuffered=*/true);
  OS << File.bytes();
  consumeError(OS.has_error() ? Copy->discard() : Copy->keep(Path));
  OS.clear_error();
}

void keepFile(const ElfFile &File, const DebugSearch &Search) {
  std::string Id = File.buildId();
  if (keptPath(Id).empty() || isSystems(File.path()) || File.isDebugOnly())
    return;
  store(File, keptPath(Id));
  if (std::optional<ElfFile> Debug = findDebugFile(File, Search);
      Debug && Debug->path() != File.path() && Debug->path() != keptPath(Id))
    store(*Debug, keptPath(Id, ".debug"));
}

} // namespace fpchain
