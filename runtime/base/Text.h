// Building and reading text without libc.
#ifndef FPCHAIN_RUNTIME_BASE_TEXT_H
#define FPCHAIN_RUNTIME_BASE_TEXT_H

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

namespace fpchain::base {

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
  Text &appendHex(uintptr_t Value) {
    if (Value >= 16)
      appendHex(Value / 16);
    return *this << "0123456789abcdef"[Value % 16];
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

} // namespace fpchain::base

#pragma GCC visibility pop

#endif
