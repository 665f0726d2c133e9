#include "check/Sources.h"

#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include <filesystem>
#include <set>
#include <tuple>

using namespace llvm;
namespace fs = std::filesystem;

namespace fpchain::check {

Sources::~Sources() {
  for (const std::string &Folder : Unpacked)
    std::ignore = sys::fs::remove_directories(Folder);
}

/// Empty if the file cannot be read.
static std::string startOf(StringRef Path) {
  auto Head = MemoryBuffer::getFileSlice(Path, 64, 0, /*IsVolatile=*/true);
  return Head ? (*Head)->getBuffer().str() : "";
}

static bool isPackage(StringRef Start) {
  return Start.starts_with("!<arch>\ndebian-binary");
}

static bool mayHoldCode(StringRef Start) {
  return Start.empty() ||
         is_contained({file_magic::elf_relocatable, file_magic::elf_executable,
                       file_magic::elf_shared_object, file_magic::archive},
                      identify_magic(Start));
}

/// Links are not followed: in a package's tree they lead to the host's files.
void Sources::addFolder(const std::string &Path, const std::string &Name) {
  std::set<fs::path> Entries;
  std::error_code Failure;
  for (fs::directory_iterator It(Path, Failure), End; !Failure && It != End;
       It.increment(Failure))
    Entries.insert(It->path());
  if (Failure)
    Files.push_back({Path, Name, Failure.message()});
  for (const fs::path &Entry : Entries) {
    std::string Shown =
        (StringRef(Name).rtrim('/') + "/" + Entry.filename().string()).str();
    fs::file_status Status = fs::symlink_status(Entry, Failure);
    if (Failure) {
      Files.push_back({Entry, Shown, Failure.message()});
    } else if (fs::is_directory(Status)) {
      if (StringRef(Entry.native()).ends_with("/usr/lib/debug"))
        DebugFolders.push_back(Entry);
      else
        addFolder(Entry, Shown);
    } else if (fs::is_regular_file(Status)) {
      std::string Start = startOf(Entry.native());
      if (isPackage(Start))
        addPackage(Entry, Shown);
      else if (mayHoldCode(Start))
        Files.push_back({Entry, Shown, "", /*IsFound=*/true});
    }
  }
}

void Sources::addPackage(const std::string &Path, const std::string &Name) {
  auto Fail = [&](const Twine &Why) {
    Files.push_back({Path, Name, Why.str()});
  };
  ErrorOr<std::string> Dpkg = sys::findProgramByName("dpkg-deb");
  if (!Dpkg)
    return Fail("a Debian package, and dpkg-deb is not installed");
  SmallString<128> Folder;
  if (std::error_code Failure =
          sys::fs::createUniqueDirectory("fpchain-check", Folder))
    return Fail("cannot make a temporary folder: " + Failure.message());
  Unpacked.emplace_back(Folder);
  std::string Root = (Folder + "/root").str(), Log = (Folder + "/log").str();
  if (!sys::ExecuteAndWait(*Dpkg, {"dpkg-deb", "--extract", "--", Path, Root},
                           std::nullopt, {"", "", StringRef(Log)}))
    return addFolder(Root, Name);
  auto Said = MemoryBuffer::getFile(Log);
  Fail("cannot be unpacked: " +
       (Said ? (*Said)->getBuffer().split('\n').first : ""));
}

void Sources::addPath(const std::string &Path) {
  if (sys::fs::is_directory(Path)) {
    size_t Before = Files.size() + Unpacked.size();
    addFolder(Path, Path);
    if (Files.size() + Unpacked.size() == Before)
      Files.push_back({Path, Path, "a directory with no machine code in it"});
  } else if (sys::fs::is_regular_file(Path) && isPackage(startOf(Path))) {
    addPackage(Path, Path);
  } else {
    Files.push_back({Path, Path});
  }
}

} // namespace fpchain::check
