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

int forEachNumber(const char *Folder, void (*Visit)(int)) {
  int Fd = openFile(Folder, O_RDONLY | O_DIRECTORY);
  if (Fd < 0)
    return 0;
  int Count = 0;
  alignas(dirent64) char Buffer[4096];
  for (long Bytes;
       (Bytes = sys(SYS_getdents64, Fd, Buffer, sizeof Buffer)) > 0;)
    for (long At = 0; At < Bytes;) {
      const auto *Entry = reinterpret_cast<const dirent64 *>(Buffer + At);
      At += Entry->d_reclen;
      const char *Name = Entry->d_name;
      int Number = int(consumeNumber(Name));
      if (!*Name) {
        Visit(Number);
        ++Count;
      }
    }
  sys(SYS_close, Fd);
  return Count;
}

} // namespace fpchain::base
