// The stack of every thread of a process or a core file, as addresses.
#ifndef FPCHAIN_TOOLS_STACK_SNAPSHOT_H
#define FPCHAIN_TOOLS_STACK_SNAPSHOT_H

#include "process/AddressSpace.h"

namespace fpchain::stack {

struct Thread {
  pid_t Tid;
  std::string Name;
  process::Stack Frames;
};

struct Snapshot {
  pid_t Pid = 0;
  /// The one that ended the process, and that the first thread took; or 0.
  int Signal = 0;
  process::AddressSpace Space;
  std::vector<Thread> Threads;
  std::vector<std::string> Warnings;
  /// Why there is nothing. The caller is built without exceptions.
  std::string Error = {};
};

/// Takes one thread at a time, and stops it only if it must.
Snapshot snapshotProcess(const std::string &Pid);
Snapshot snapshotCore(const std::string &Path, const std::string &Sysroot);

} // namespace fpchain::stack

#endif
