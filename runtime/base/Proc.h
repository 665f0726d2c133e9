// Reads the files of /proc without libc.
#ifndef FPCHAIN_RUNTIME_BASE_PROC_H
#define FPCHAIN_RUNTIME_BASE_PROC_H

#include "base/System.h"
#include "base/Text.h"

#pragma GCC visibility push(hidden)

namespace fpchain::base {

/// The lines of a file. One that cannot be opened has none.
class Lines {
public:
  explicit Lines(const char *Name) : Fd(openFile(Name)) {}
  ~Lines() {
    if (Fd >= 0)
      sys(SYS_close, Fd);
  }
  Lines(const Lines &) = delete;

  /// The next line without its newline, or null. A long line comes in pieces.
  const char *next();

private:
  int Fd;
  size_t Begin = 0, End = 0;
  char Buffer[2 * PATH_MAX];
};

/// The name of a file that /proc has for one thread of this process.
struct TaskFile : Text<64> {
  TaskFile(int Tid, const char *Name) {
    clear() << "/proc/self/task/" << Tid << '/' << Name;
  }
};

/// What a stat file of /proc says.
struct TaskState {
  bool Exited;
  int ExitStatus; // as wait returns it
  uint64_t StartTicks;
  uint64_t VirtualBytes;
};
TaskState readTaskState(const char *File);

/// Calls Visit for each entry of a folder whose name is a number, and returns
/// how many there were.
int forEachNumber(const char *Folder, void (*Visit)(int));

} // namespace fpchain::base

#pragma GCC visibility pop

#endif
