#include "Replaced.h"

#include "llvm/ADT/STLExtras.h"
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;

namespace fpchain::report {

/// How much longer than its samples a recording is taken to last.
constexpr uint64_t MaxUnsampledNs = 60'000'000'000;

static bool isSameFile(const Module &A, const Module &B) {
  return A.Inode == B.Inode &&
         (A.Generation == B.Generation || !A.Generation || !B.Generation);
}

template <class Time> static uint64_t nanoseconds(const Time &T) {
  return uint64_t(T.tv_sec) * 1'000'000'000 + T.tv_nsec;
}

/// What is at the path now, and when it last changed.
static Module identify(const std::string &Path, uint64_t &ChangedNs) {
  Module Now;
  struct stat Status;
  if (stat(Path.c_str(), &Status) || !S_ISREG(Status.st_mode))
    return Now;
  ChangedNs = nanoseconds(Status.st_ctim);
  Now.Device = Status.st_dev;
  Now.Inode = Status.st_ino;
  long Generation = 0;
  int File = open(Path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (ioctl(File, FS_IOC_GETVERSION, &Generation) == 0)
    Now.Generation = Generation;
  close(File);
  return Now;
}

void markReplacedFiles(StringRef ProfilePath, const ModulesByPath &Files,
                       Profile &P) {
  // A copy of a profile may be on another machine, whose inodes mean nothing.
  struct statx Times = {};
  statx(AT_FDCWD, ProfilePath.str().c_str(), 0, STATX_BTIME | STATX_MTIME,
        &Times);
  uint64_t BeganNs = nanoseconds(Times.stx_btime),
           EndedNs = nanoseconds(Times.stx_mtime);
  bool IsOriginal = EndedNs - BeganNs < P.DurationNs + MaxUnsampledNs;
  for (const auto &[Path, Ids] : Files) {
    uint64_t ChangedNs = 0;
    Module Now = identify(Path.str(), ChangedNs);
    const Module &First = P.Modules[*Ids.begin()];
    bool AreSeveral = any_of(
        Ids, [&](uint32_t Id) { return !isSameFile(P.Modules[Id], First); });
    // A later change shows in the build id.
    bool ChangedThen = IsOriginal && Now.Device == First.Device &&
                       BeganNs < ChangedNs && ChangedNs <= EndedNs;
    for (uint32_t Id : Ids)
      if (Module &M = P.Modules[Id];
          (AreSeveral || ChangedThen) && !isSameFile(M, Now)) {
        M.BuildId.clear();
        M.WasDeleted = true;
      }
  }
}

} // namespace fpchain::report
