// What /proc says of another process. Wherever a function takes a Tid, any
// thread will do, and one that lives is best: a process whose first thread has
// exited shows no memory under its own id.
#ifndef FPCHAIN_TOOLS_PROCESS_PROC_H
#define FPCHAIN_TOOLS_PROCESS_PROC_H

#include "process/System.h"

#include <optional>
#include <vector>

namespace fpchain::process {

std::string procPath(pid_t Tid, std::string_view Name);

/// All of a file, or nothing if it cannot be read.
std::string readFile(const std::string &Path);
std::string readFile(const Descriptor &File);

/// Turns what the user typed into the id of a process that lives and that we
/// may inspect. A thread's id stands for its process. Throws a Failure.
pid_t findProcess(std::string_view Text);

/// Those that have not exited, in order of their ids.
std::vector<pid_t> listThreads(pid_t Pid);

std::string threadName(pid_t Tid);

struct ThreadStatus {
  char State = 0; ///< As ps shows it; 0 if there is no such thread.
  pid_t Pid = 0, Parent = 0, Tracer = 0;
  pid_t InnerPid = 0; ///< Pid as the process itself knows it.
  /// Signal N is bit N - 1.
  uint64_t Pending = 0, Blocked = 0, Ignored = 0, Caught = 0;
  /// How often it has gone to sleep or stopped.
  uint64_t Switches = 0;

  bool lives() const { return State && State != 'Z' && State != 'X'; }
  static uint64_t bitOf(int Signal) { return uint64_t(1) << (Signal - 1); }
};
ThreadStatus readStatus(pid_t Tid);

/// Where a thread that is not runnable entered the kernel.
struct BlockedCall {
  long Number = -1; ///< Negative for a fault or an interrupt.
  uint64_t Arguments[6] = {};
  uint64_t Sp = 0, Pc = 0;
};
std::optional<BlockedCall> readBlockedCall(pid_t Tid);

struct Mapping {
  uint64_t Start = 0, End = 0, Offset = 0;
  uint64_t Device = 0, Inode = 0;
  /// As the process sees it. Empty, or in brackets, if no file backs it.
  std::string Path;
  bool IsCode = true;
};
std::vector<Mapping> readMappings(pid_t Tid);
/// The kernel adds " (deleted)" to the path of such a file.
std::string withoutDeletedMark(const std::string &Path);

/// Where the process would list its generated code: in its own /tmp, under the
/// id that it knows itself by.
std::string ownPerfMap(pid_t Tid);

/// Why ptrace refused Tid with this errno value, and what to do about it.
std::string explainTraceRefusal(pid_t Tid, int Error);

} // namespace fpchain::process

#endif
