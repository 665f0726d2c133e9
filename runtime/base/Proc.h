// Reads the files of /proc without libc.
#ifndef FPCHAIN_RUNTIME_BASE_PROC_H
#define FPCHAIN_RUNTIME_BASE_PROC_H

#include "base/Signals.h"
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

/// Whether /proc is that of an outer pid namespace, and so has other numbers.
bool isProcForeign();

/// The id in this pid namespace of the thread that a foreign /proc lists.
int innerThreadId(int Listed);

/// The name of a file that /proc has for one thread of this process.
struct TaskFile : Text<64> {
  /// Takes the number under which /proc lists the thread.
  TaskFile(int Listed, const char *Name) {
    clear() << "/proc/self/task/" << Listed << '/' << Name;
  }
  /// Takes its id.
  static TaskFile of(int Tid, const char *Name);
};

/// Takes a thread's status file. Returns false if that does not say.
bool readBlockedSignals(const char *File, SignalSet &Blocked);

/// What a stat file of /proc says.
struct TaskState {
  bool Exited;
  int ExitStatus; // as wait returns it
  uint64_t StartTicks;
  uint64_t VirtualBytes;
};
TaskState readTaskState(const char *File);

/// The names in a folder that are numbers.
class Numbers {
public:
  explicit Numbers(const char *Folder)
      : Fd(openFile(Folder, O_RDONLY | O_DIRECTORY)) {}
  ~Numbers() {
    if (Fd >= 0)
      sys(SYS_close, Fd);
  }
  Numbers(const Numbers &) = delete;

  /// Returns -1 after the last.
  int next();

private:
  int Fd;
  long At = 0, End = 0;
  alignas(8) char Buffer[4096];
};

} // namespace fpchain::base

#pragma GCC visibility pop

#endif
