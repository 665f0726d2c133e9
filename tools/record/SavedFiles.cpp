#include "record/SavedFiles.h"

#include "record/Console.h"

#include <fcntl.h>
#include <fstream>
#include <iomanip>
#include <sys/stat.h>

namespace fpchain::record {

using namespace process;
namespace fs = std::filesystem;

SavedFiles::SavedFiles(const std::string &Profile)
    : Folder(fs::absolute(Profile + ".files")) {}

std::string SavedFiles::nameFor(const Region &R) {
  if (!R.File || !R.Inode)
    return R.Path;
  if (R.File->path() == R.Path)
    return Untouched.try_emplace(R.File, R.Path).first->second;
  std::ostringstream Id;
  Id << std::hex << std::setfill('0');
  for (unsigned char Byte : R.File->buildId().substr(0, 20))
    Id << std::setw(2) << unsigned(Byte);
  if (R.File->buildId().empty())
    Id << R.Device << '-' << R.Inode;
  fs::path Name = fs::path(withoutDeletedMark(R.Path)).filename();
  std::string Path = Folder / Id.str() / Name;
  return Untouched.try_emplace(R.File, Path).first->second;
}

static std::string save(std::string_view Bytes, const fs::path &Path) {
  std::error_code Failed;
  fs::create_directories(Path.parent_path(), Failed);
  if (Failed)
    return Failed.message();
  std::ofstream Copy(Path, std::ios::binary);
  if (Copy << Bytes << std::flush)
    return {};
  std::string Problem = errorText();
  fs::remove(Path, Failed);
  return Problem;
}

static void warnOfLoss(const std::string &Path, const std::string &Problem) {
  if (!Problem.empty())
    warn("cannot write " + Path + ": " + Problem +
         "; its code will have no names");
}

static std::string perfMapName(pid_t Pid) {
  return "perf-" + std::to_string(Pid) + ".map";
}

void SavedFiles::findPerfMap(const Process &P) {
  PerfMap &Map = PerfMaps[P.Pid];
  if (Map.File || now() < Map.NextSearch)
    return;
  Map.NextSearch = now() + 100 * Millisecond;
  // A link would lead out of the container, and to open a device has effects.
  std::string Path = ownPerfMap(P.anyThread());
  struct stat Own, Hosts;
  if (lstat(Path.c_str(), &Own) || !S_ISREG(Own.st_mode))
    return;
  if (!stat(("/tmp/" + perfMapName(P.Pid)).c_str(), &Hosts) &&
      Hosts.st_dev == Own.st_dev && Hosts.st_ino == Own.st_ino)
    Map.NextSearch = UINT64_MAX;
  else
    Map.File = Descriptor(
        open(Path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
}

void SavedFiles::savePerfMaps() {
  for (const auto &[Pid, Map] : PerfMaps)
    if (Map.File) {
      fs::path Path = Folder / perfMapName(Pid);
      warnOfLoss(Path, save(readFile(Map.File), Path));
    }
}

void SavedFiles::notice(const Process &P, const Stack &S) {
  const Region *Last = nullptr;
  for (Word Pc : S.Pcs) {
    if (Last && Last->Start <= Pc && Pc < Last->End)
      continue;
    Last = P.Space.find(Pc);
    if (!Last || !Last->File)
      findPerfMap(P);
    auto Entry = Last ? Untouched.find(Last->File) : Untouched.end();
    if (Entry == Untouched.end())
      continue;
    if (Entry->second == Last->File->path())
      InPlace.insert(Entry->second);
    else if (!Copies.count(Entry->second))
      // A large file would take long enough for the rings to fill.
      Copies[Entry->second] = std::async(
          std::launch::async, [File = Last->File, Path = Entry->second] {
            return save(File->bytes(), Path);
          });
    Untouched.erase(Entry);
  }
}

void SavedFiles::finish() {
  savePerfMaps();
  for (auto &[Path, Copy] : Copies)
    warnOfLoss(Path, Copy.get());
}

} // namespace fpchain::record
