// Building and reading text, such as paths and the files of /proc, without
// libc.
#ifndef FPCHAIN_RUNTIME_PROFILE_TEXT_H
#define FPCHAIN_RUNTIME_PROFILE_TEXT_H

#include "System.h"

#include <limits.h>

#pragma GCC visibility push(hidden)

namespace fpchain::profile {

/// A string of limited length. What does not fit is left out.
template <size_t Capacity> class Text {
public:
  /// An object with static storage starts empty; any other needs this first.
  Text &clear() {
    Size = 0;
    Data[0] = 0;
    return *this;
  }
  Text &operator<<(char C) {
    if (!full()) {
      Data[Size++] = C;
      Data[Size] = 0;
    }
    return *this;
  }
  Text &operator<<(const char *S) {
    while (*S)
      *this << *S++;
    return *this;
  }
  Text &operator<<(int Natural) {
    if (Natural >= 10)
      *this << Natural / 10;
    return *this << char('0' + Natural % 10);
  }
  const char *str() const { return Data; }
  size_t size() const { return Size; }
  bool full() const { return Size == Capacity - 1; }

private:
  size_t Size;
  char Data[Capacity];
};

/// One that is full is too long for the kernel too.
using Path = Text<PATH_MAX + 1>;

/// Advances past the prefix, if the text has it.
inline bool consume(const char *&At, const char *Prefix) {
  size_t I = 0;
  for (; Prefix[I]; ++I)
    if (At[I] != Prefix[I])
      return false;
  At += I;
  return true;
}

inline void skipBlanks(const char *&At) {
  while (*At == ' ' || *At == '\t')
    ++At;
}

inline void skipField(const char *&At) {
  skipBlanks(At);
  while (*At && *At != ' ')
    ++At;
}

inline uint64_t consumeNumber(const char *&At, unsigned Base = 10) {
  skipBlanks(At);
  for (uint64_t Value = 0;; ++At) {
    unsigned Digit = *At >= 'a' ? *At - 'a' + 10 : unsigned(*At - '0');
    if (Digit >= Base)
      return Value;
    Value = Value * Base + Digit;
  }
}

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

} // namespace fpchain::profile

#pragma GCC visibility pop

#endif
