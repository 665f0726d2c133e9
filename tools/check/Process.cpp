// The files whose code a running process has mapped.
#include "check/Sources.h"
#include "process/ObjectFile.h"
#include "process/Proc.h"

#include <set>

namespace fpchain::check {

std::string Sources::addProcess(const std::string &Id) try {
  pid_t Pid = process::findProcess(Id);
  // The first thread may have exited, and then shows no mappings.
  std::vector<pid_t> Threads = process::listThreads(Pid);
  pid_t Tid = Threads.empty() ? Pid : Threads.front();
  process::ObjectFinder Finder;
  std::set<std::pair<uint64_t, uint64_t>> Seen;
  for (const process::Mapping &M : process::readMappings(Tid)) {
    if (!M.IsCode || !M.Inode || !Seen.insert({M.Device, M.Inode}).second)
      continue;
    // A JIT may keep its code in a file that is not ELF.
    if (process::ObjectFile::Pointer File = Finder.find(Tid, M))
      Files.push_back({File->path(), process::withoutDeletedMark(M.Path),
                       File->path().empty()
                           ? "deleted or unreadable; check the process as root"
                           : "",
                       /*IsFound=*/true});
  }
  return "";
} catch (const process::Failure &Why) {
  return Why.what();
}

} // namespace fpchain::check
