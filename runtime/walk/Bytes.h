// Bounded reading. Tables and code may be damaged, so nothing in the walker
// reads them except through a Span.
#ifndef FPCHAIN_WALK_BYTES_H
#define FPCHAIN_WALK_BYTES_H

#include <stddef.h>
#include <stdint.h>

namespace fpchain::walk {

using Word = uintptr_t;
constexpr int WordBytes = sizeof(Word);

/// The smallest page of any target. A larger one only repeats a probe.
constexpr Word PageBytes = 4096;
constexpr Word pageOf(Word Address) { return Address & -PageBytes; }

template <class T> Word addressOf(T *Pointer) {
  return reinterpret_cast<Word>(Pointer);
}

/// Reads memory that is known to be readable, at any alignment.
template <class T> T load(Word Address) {
  T Value;
  __builtin_memcpy(&Value, reinterpret_cast<const void *>(Address), sizeof(T));
  return Value;
}

constexpr int32_t signExtend(uint32_t Value, unsigned Bits) {
  return static_cast<int32_t>(Value << (32 - Bits)) >> (32 - Bits);
}

/// Bits High down to Low of an instruction.
constexpr uint32_t bits(uint32_t Value, unsigned High, unsigned Low) {
  return Value >> Low & ((2U << (High - Low)) - 1);
}
constexpr bool bit(uint32_t Value, unsigned Index) {
  return Value >> Index & 1;
}

struct Span {
  Word Begin = 0;
  Word End = 0;

  bool empty() const { return Begin >= End; }
  Word size() const { return End - Begin; }
  bool contains(Word Address, Word Size = 1) const {
    return Address >= Begin && Address <= End && Size <= End - Address;
  }
};

/// Reads forward in a Span. After a read beyond it, all reads give zero.
class Cursor {
public:
  Cursor(Span Bounds, Word Start)
      : At(Start), End(Bounds.End), Ok(Bounds.contains(Start, 0)) {}

  bool ok() const { return Ok; }
  bool done() const { return !Ok || At == End; }
  Word position() const { return At; }
  Word end() const { return End; }
  void fail() { Ok = false; }

  bool skip(uint64_t Size) {
    Ok = Ok && Size <= End - At;
    if (Ok)
      At += Size;
    return Ok;
  }

  /// Steps over Size bytes, and returns a cursor that is confined to them.
  Cursor take(uint64_t Size) {
    Word Start = At;
    skip(Size);
    Cursor Part({Start, At}, Start);
    Part.Ok = Ok;
    return Part;
  }

  template <class T> T read() {
    return skip(sizeof(T)) ? load<T>(At - sizeof(T)) : T();
  }
  uint8_t byte() { return read<uint8_t>(); }
  Word uleb() { return leb(false); }
  intptr_t sleb() { return static_cast<intptr_t>(leb(true)); }

private:
  Word leb(bool Signed) {
    Word Value = 0;
    for (unsigned Shift = 0; Shift < 70;) {
      uint8_t Byte = byte();
      if (Shift < 8 * WordBytes)
        Value |= Word(Byte & 0x7f) << Shift;
      Shift += 7;
      if (Byte & 0x80)
        continue;
      if (Signed && (Byte & 0x40) && Shift < 8 * WordBytes)
        Value |= ~Word(0) << Shift;
      return Value;
    }
    fail();
    return 0;
  }

  Word At;
  Word End;
  bool Ok;
};

} // namespace fpchain::walk

#endif
