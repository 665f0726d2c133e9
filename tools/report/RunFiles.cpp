#include "RunFiles.h"
#include "formats/PerfData.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <fstream>
#include <map>
#include <set>

using namespace llvm;

namespace fpchain::report {

/// \p Folder is empty for the current one.
static std::vector<std::string> namesIn(StringRef Folder) {
  std::vector<std::string> Names;
  std::error_code EC;
  for (sys::fs::directory_iterator Entry(Folder.empty() ? "." : Folder, EC),
       End;
       !EC && Entry != End; Entry.increment(EC))
    Names.emplace_back(sys::path::filename(Entry->path()));
  return Names;
}

Expected<std::string> newestProfile() {
  std::optional<std::pair<sys::TimePoint<>, std::string>> Newest;
  for (const std::string &Name : namesIn("")) {
    bool IsSamplers = StringRef(Name).starts_with("fpchain-") &&
                      StringRef(Name).ends_with(".data");
    sys::fs::file_status Status;
    if ((IsSamplers || Name == "perf.data") && !sys::fs::status(Name, Status)) {
      std::pair Found(Status.getLastModificationTime(), Name);
      if (!Newest || *Newest < Found)
        Newest = Found;
    }
  }
  if (!Newest)
    return createStringError("no fpchain-*.data or perf.data here; name a "
                             "profile, or see fpchain report --help");
  return Newest->second;
}

namespace {
/// perfdata::Stamp. The upper half of its Pid is the run's first process, or 0.
struct FileStamp {
  char Magic[8];
  uint32_t Pid, RunPid;
  uint64_t StartTicks, BootHash;
};
static_assert(sizeof(FileStamp) == sizeof(perfdata::Stamp));
} // namespace

static std::optional<FileStamp> stampOf(const std::string &Path) {
  if (!sys::fs::is_regular_file(Path))
    return std::nullopt;
  std::ifstream File(Path, std::ios::binary);
  perfdata::FileHeader Header{};
  FileStamp Stamp{};
  File.read(reinterpret_cast<char *>(&Header), sizeof Header);
  File.seekg(std::streamoff(Header.Data.Offset - sizeof Stamp));
  File.read(reinterpret_cast<char *>(&Stamp), sizeof Stamp);
  if (!File || !equal(Stamp.Magic, perfdata::StampMagic) || !Stamp.Pid)
    return std::nullopt;
  return Stamp;
}

/// The value of FPCHAIN_OUTPUT that gives process \p Pid this file's name.
static std::string patternOf(StringRef Name, uint32_t Pid) {
  std::string Number = utostr(Pid), Pattern;
  Name.consume_back("." + Number);
  while (!Name.empty()) {
    StringRef Part =
        Name.take_front(std::max<size_t>(1, Name.take_while(isDigit).size()));
    Pattern += Part == Number ? "%p" : Part;
    Name = Name.drop_front(Part.size());
  }
  return Pattern;
}

/// Equal for names that differ only in their process ids.
static std::string lettersOf(StringRef Name) {
  std::string Letters = Name.str();
  erase_if(Letters, [](char C) { return isDigit(C) || C == '.'; });
  return Letters;
}

namespace {

struct RunFile {
  std::string Path, Pattern;
  FileStamp Stamp;

  static std::optional<RunFile> open(const std::string &Path) {
    std::optional<FileStamp> Stamp = stampOf(Path);
    if (!Stamp)
      return std::nullopt;
    return RunFile{Path, patternOf(sys::path::filename(Path), Stamp->Pid),
                   *Stamp};
  }

  bool sharesRunWith(const RunFile &Other) const {
    if (Pattern != Other.Pattern || Stamp.BootHash != Other.Stamp.BootHash ||
        Stamp.RunPid != Other.Stamp.RunPid)
      return false;
    // An earlier run may have had the same first pid. Files with no RunPid
    // are known by this test alone.
    bool IsFirst = !Stamp.RunPid || Stamp.RunPid == Stamp.Pid;
    return !IsFirst || Other.Stamp.StartTicks >= Stamp.StartTicks;
  }
};

} // namespace

std::vector<std::string> otherFilesOfRuns(ArrayRef<std::string> Paths) {
  std::set<sys::fs::UniqueID> Taken;
  auto Take = [&](const std::string &Path) {
    sys::fs::UniqueID Id;
    return !sys::fs::getUniqueID(Path, Id) && Taken.insert(Id).second;
  };
  // By folder, then by the letters of their names.
  std::map<StringRef, std::map<std::string, std::vector<RunFile>>> Given;
  for (const std::string &Path : Paths)
    if (std::optional<RunFile> File = RunFile::open(Path); File && Take(Path))
      Given[sys::path::parent_path(Path)][lettersOf(sys::path::filename(Path))]
          .push_back(*File);

  std::vector<std::string> Others;
  for (const auto &[Folder, ByLetters] : Given) {
    for (const std::string &Name : namesIn(Folder)) {
      auto Alike = ByLetters.find(lettersOf(Name));
      SmallString<128> Path(Folder);
      sys::path::append(Path, Name);
      if (Alike == ByLetters.end() || !Take(std::string(Path)))
        continue;
      std::optional<RunFile> Other = RunFile::open(std::string(Path));
      if (Other && any_of(Alike->second, [&](const RunFile &File) {
            return File.sharesRunWith(*Other);
          }))
        Others.push_back(Other->Path);
    }
  }
  llvm::sort(Others);
  return Others;
}

} // namespace fpchain::report
