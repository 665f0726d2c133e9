#include "check/Libraries.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include <filesystem>
#include <glob.h>

using namespace llvm;

namespace fpchain::check {

constexpr unsigned MaxIncludeDepth = 8, MaxLinks = 40;

LibraryFinder::LibraryFinder(const Target &Arch, const LoadedFile &Program,
                             StringRef Sysroot)
    : Arch(Arch), Program(Program), Sysroot(Sysroot.rtrim('/')) {
  StringRef Loader = sys::path::filename(Program.Loader.Interpreter);
  if (Loader.starts_with("ld-musl-")) {
    readConfiguration(("/etc/" + Loader.split('.').first + ".path").str(), 0);
    if (SystemFolders.empty())
      for (const char *Folder : {"/lib", "/usr/local/lib", "/usr/lib"})
        SystemFolders.push_back(this->Sysroot + Folder);
    return;
  }
  // ld.so.cache is an index of the folders that this file lists.
  readConfiguration("/etc/ld.so.conf", 0);
  for (const std::string &Folder :
       {"/lib/" + std::string(Arch.Row.Multiarch),
        "/usr/lib/" + std::string(Arch.Row.Multiarch), std::string("/lib64"),
        std::string("/usr/lib64"), std::string("/lib"), std::string("/usr/lib"),
        "/usr/" + std::string(Arch.Row.Triple) + "/lib"})
    SystemFolders.push_back(this->Sysroot + Folder);
}

void LibraryFinder::readConfiguration(const std::string &Path, unsigned Depth) {
  if (Depth > MaxIncludeDepth || !sys::fs::is_regular_file(Sysroot + Path))
    return;
  auto File = MemoryBuffer::getFile(Sysroot + Path);
  for (StringRef Line : split(File ? (*File)->getBuffer() : "", '\n')) {
    Line = Line.split('#').first.trim();
    if (!Line.consume_front("include ")) {
      for (StringRef Folder : split(Line, ':'))
        if (Folder.starts_with("/"))
          SystemFolders.push_back(Sysroot + Folder.str());
      continue;
    }
    Line = Line.ltrim();
    std::string Pattern =
        Sysroot + (Line.starts_with("/") ? "" : "/etc/") + Line.str();
    glob_t Found = {};
    if (!glob(Pattern.c_str(), 0, nullptr, &Found))
      for (const char *Match : ArrayRef(Found.gl_pathv, Found.gl_pathc))
        readConfiguration(StringRef(Match).substr(Sysroot.size()).str(),
                          Depth + 1);
    globfree(&Found);
  }
}

std::string LibraryFinder::expand(StringRef Path,
                                  const LoadedFile &Owner) const {
  // A program's origin is that of its real file; a library's, where it was
  // found.
  SmallString<128> Origin(Owner.Path), Real;
  if (!Owner.Parent && !sys::fs::real_path(Origin, Real))
    Origin = Real;
  sys::path::remove_filename(Origin);

  std::string Expanded = Path.starts_with("/") ? Sysroot : "";
  while (!Path.empty()) {
    if (Path.consume_front("$ORIGIN") || Path.consume_front("${ORIGIN}")) {
      Expanded += Origin.empty() ? "." : Origin.str();
    } else if (Path.consume_front("$LIB") || Path.consume_front("${LIB}")) {
      Expanded += "lib/" + std::string(Arch.Row.Multiarch);
    } else {
      Expanded += Path.front();
      Path = Path.drop_front();
    }
  }
  return Expanded;
}

void LibraryFinder::addSearchPath(std::vector<std::string> &To, StringRef List,
                                  const LoadedFile &Owner) const {
  if (!List.empty())
    for (StringRef Folder : split(List, ':'))
      To.push_back(Folder.empty() ? "." : expand(Folder, Owner));
}

/// The loader passes over files of another architecture.
std::optional<std::string>
LibraryFinder::suitable(const std::string &Path) const {
  // An absolute link in a sysroot means a file of the sysroot.
  std::string At = Path;
  for (unsigned Links = 0; !Sysroot.empty() && Links < MaxLinks; ++Links) {
    std::error_code Failure;
    std::filesystem::path To = std::filesystem::read_symlink(At, Failure);
    if (Failure || !StringRef(At).starts_with(Sysroot))
      break;
    At = To.is_absolute()
             ? Sysroot + To.string()
             : (std::filesystem::path(At).parent_path() / To).string();
  }
  if (!sys::fs::is_regular_file(At))
    return std::nullopt;
  auto Header = MemoryBuffer::getFileSlice(At, 64, 0);
  if (!Header)
    return At; // Checking it will tell why it cannot be read.
  StringRef Bytes = (*Header)->getBuffer();
  if (Bytes.starts_with("\177ELF") && Image::targetOf(Bytes) != &Arch)
    return std::nullopt;
  return At;
}

std::optional<std::string> LibraryFinder::find(StringRef Name,
                                               const LoadedFile &For) const {
  if (Name.contains('/')) {
    // Debian's cross libraries keep the loader with the rest.
    if (auto Found = suitable(expand(Name, For));
        Found || Name != For.Loader.Interpreter)
      return Found;
    Name = sys::path::filename(Name);
  }
  std::vector<std::string> Folders;
  if (!For.Loader.RunPath)
    for (const LoadedFile *F = &For; F; F = F->Parent)
      if (F->Loader.RPath && !F->Loader.RunPath)
        addSearchPath(Folders, *F->Loader.RPath, *F);
  if (const char *List = getenv("LD_LIBRARY_PATH"))
    addSearchPath(Folders, List, Program);
  addSearchPath(Folders, For.Loader.RunPath.value_or(""), For);
  if (!For.Loader.SkipsDefaultPaths)
    append_range(Folders, SystemFolders);
  for (const std::string &Folder : Folders)
    if (auto Found = suitable(Folder + "/" + Name.str()))
      return Found;
  return std::nullopt;
}

} // namespace fpchain::check
