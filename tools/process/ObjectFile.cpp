#include "process/ObjectFile.h"

#include "process/LiveMemory.h"

#include <elf.h>
#include <fcntl.h>
#include <sstream>
#include <sys/auxv.h>
#include <sys/stat.h>

namespace fpchain::process {

ObjectFile::Pointer ObjectFile::parse(std::shared_ptr<ObjectFile> Object,
                                      std::string_view Bytes) {
  Object->Contents = Bytes;
  if (!Object->Image.openFile(Bytes.data(), Bytes.size()))
    return nullptr;
  return Object;
}

static ObjectFile::Identity identityOf(const struct stat &S) {
  return {S.st_dev, S.st_ino, S.st_size,
          S.st_mtim.tv_sec * Second + S.st_mtim.tv_nsec};
}

ObjectFile::Pointer ObjectFile::open(const std::string &Path) {
  // To open a device or a pipe could have effects.
  struct stat Status;
  if (stat(Path.c_str(), &Status) || !S_ISREG(Status.st_mode))
    return nullptr;
  auto Object = std::make_shared<ObjectFile>();
  Object->Path = Path;
  Object->OnDisk = identityOf(Status);
  Object->File = MappedFile(
      Descriptor(::open(Path.c_str(), O_RDONLY | O_CLOEXEC)), Status.st_size);
  return parse(Object, Object->File.bytes());
}

ObjectFile::Pointer ObjectFile::fromBytes(std::string Bytes) {
  auto Object = std::make_shared<ObjectFile>();
  Object->Copy = std::move(Bytes);
  return parse(Object, Object->Copy);
}

ObjectFile::Pointer ObjectFile::borrow(std::string_view Bytes) {
  return parse(std::make_shared<ObjectFile>(), Bytes);
}

template <class Header> static void dropSections(std::string &Image) {
  Header H;
  memcpy(&H, Image.data(), sizeof H);
  H.e_shoff = H.e_shnum = H.e_shstrndx = 0;
  memcpy(Image.data(), &H, sizeof H);
}

/// Puts a file together from its mappings. Unwind tables are loaded, so only
/// names are lost.
static ObjectFile::Pointer rebuild(pid_t Tid, const Mapping &Wanted) {
  constexpr uint64_t MaxBytes = 256 << 20;
  std::string Image;
  for (const Mapping &M : readMappings(Tid)) {
    uint64_t End = M.Offset + (M.End - M.Start);
    if (M.Inode != Wanted.Inode || M.Device != Wanted.Device || End > MaxBytes)
      continue;
    // Where two segments share a page, the later one has been written to.
    uint64_t Begin = std::max<uint64_t>(M.Offset, Image.size());
    if (Begin >= End)
      continue;
    Image.resize(End);
    readMemory(Tid, M.Start + (Begin - M.Offset), &Image[Begin], End - Begin);
    if (Image.compare(0, SELFMAG, ELFMAG) != 0)
      return nullptr;
  }
  if (Image.empty())
    return nullptr;
  if (Image[EI_CLASS] == ELFCLASS64)
    dropSections<Elf64_Ehdr>(Image);
  else
    dropSections<Elf32_Ehdr>(Image);
  return ObjectFile::fromBytes(std::move(Image));
}

static ObjectFile::Pointer readVdso(pid_t Tid, const Mapping &M) {
  size_t Size = M.End - M.Start;
  if (auto Object = ObjectFile::fromBytes(readMemory(Tid, M.Start, Size)))
    return Object;
  // The process is gone or closed to us. One of our width has the same as ours.
  if (sizeof(Word) == 8 && M.Start <= UINT32_MAX)
    return nullptr;
  return ObjectFile::fromBytes(
      readMemory(getpid(), getauxval(AT_SYSINFO_EHDR), Size));
}

ObjectFile::Pointer ObjectFinder::find(pid_t Tid, const Mapping &M) {
  if (M.Path == "[vdso]")
    return readVdso(Tid, M);
  if (!M.Inode)
    return nullptr;
  std::ostringstream Range;
  Range << "map_files/" << std::hex << M.Start << '-' << M.End;
  struct stat Rooted;
  std::string InRoot = procPath(Tid, "root") + M.Path;
  bool IsInRoot = !stat(InRoot.c_str(), &Rooted) && Rooted.st_ino == M.Inode;
  // Devices are not compared with the mapping's: btrfs and overlayfs show
  // another to stat.
  for (const std::string &Path :
       {M.Path, InRoot, procPath(Tid, "exe"), procPath(Tid, Range.str())}) {
    struct stat S;
    if (stat(Path.c_str(), &S) || S.st_ino != M.Inode ||
        (IsInRoot && S.st_dev != Rooted.st_dev) || access(Path.c_str(), R_OK))
      continue;
    auto &Entry = Known[identityOf(S)];
    ObjectFile::Pointer Object = Entry.lock();
    if (!Object)
      Entry = Object = ObjectFile::open(Path);
    return Object;
  }
  return rebuild(Tid, M);
}

} // namespace fpchain::process
