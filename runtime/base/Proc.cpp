#include "base/Proc.h"

#include <dirent.h>

namespace fpchain::base {

const char *Lines::next() {
  if (Fd < 0)
    return nullptr;
  for (size_t At = Begin;;) {
    for (; At != End; ++At)
      if (Buffer[At] == '\n') {
        const char *Line = Buffer + Begin;
        Buffer[At] = 0;
        Begin = At + 1;
        return Line;
      }
    copyBytes(Buffer, Buffer + Begin, End - Begin);
    At = End -= Begin;
    Begin = 0;
    long Count = sys(SYS_read, Fd, Buffer + End, sizeof Buffer - 1 - End);
    if (Count <= 0) {
      Buffer[End] = 0;
      End = 0;
      return At ? Buffer : nullptr;
    }
    End += Count;
  }
}

TaskState readTaskState(const char *Name) {
  TaskState State = {false, 0, 0, 0};
  Lines File(Name);
  // The thread's name may hold anything, so the last parenthesis is its end.
  while (const char *Line = File.next()) {
    const char *At = nullptr;
    for (; *Line; ++Line)
      if (*Line == ')')
        At = Line + 1;
    if (!At)
      continue;
    skipBlanks(At);
    State.Exited = *At == 'Z';
    for (int Field = 3; *At; ++Field, skipField(At)) {
      const char *Value = At;
      if (Field == 22)
        State.StartTicks = consumeNumber(Value);
      if (Field == 23)
        State.VirtualBytes = consumeNumber(Value);
      if (Field == 52)
        State.ExitStatus = int(consumeNumber(Value));
    }
  }
  return State;
}

int Numbers::next() {
  for (;;) {
    if (At >= End) {
      At = 0;
      if ((End = sys(SYS_getdents64, Fd, Buffer, sizeof Buffer)) <= 0)
        return -1;
    }
    const auto *Entry = reinterpret_cast<const dirent64 *>(Buffer + At);
    At += Entry->d_reclen;
    const char *Name = Entry->d_name;
    if (int Number = int(consumeNumber(Name)); !*Name)
      return Number;
  }
}

bool isProcForeign() {
  char Link[16];
  long Length =
      sys(SYS_readlinkat, AT_FDCWD, "/proc/self", Link, sizeof Link - 1);
  if (Length <= 0)
    return false;
  Link[Length] = 0;
  const char *At = Link;
  return int(consumeNumber(At)) != processId();
}

int innerThreadId(int Listed) {
  Lines Status(TaskFile(Listed, "status").str());
  while (const char *Line = Status.next()) {
    if (!consume(Line, "NSpid:"))
      continue;
    while (int Inner = int(consumeNumber(Line)))
      Listed = Inner;
    break;
  }
  return Listed;
}

TaskFile TaskFile::of(int Tid, const char *Name) {
  if (!isProcForeign())
    return {Tid, Name};
  Numbers Tasks("/proc/self/task");
  int Listed = Tasks.next();
  while (Listed >= 0 && innerThreadId(Listed) != Tid)
    Listed = Tasks.next();
  return {Listed < 0 ? 0 : Listed, Name};
}

bool readBlockedSignals(const char *File, SignalSet &Blocked) {
  Lines Status(File);
  while (const char *Line = Status.next()) {
    if (consume(Line, "State:\tZ"))
      break;
    if (consume(Line, "SigBlk:")) {
      uint64_t Bits = consumeNumber(Line, 16);
      copyBytes(&Blocked, &Bits, sizeof Blocked);
      return true;
    }
  }
  return false;
}

} // namespace fpchain::base
