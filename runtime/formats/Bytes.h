// Bounded reading. Tables and code may be damaged, so nothing reads them except
// through Bytes, which also lets them lie elsewhere than the target had them.
#ifndef FPCHAIN_FORMATS_BYTES_H
#define FPCHAIN_FORMATS_BYTES_H

#include <stddef.h>
#include <stdint.h>

namespace fpchain::formats {

/// An address or a register of the target, zero-extended to the host's width.
using Word = uintptr_t;

/// The smallest page of any target. A larger one only repeats a probe.
constexpr Word PageBytes = 4096;
constexpr Word pageOf(Word Address) { return Address & -PageBytes; }

template <class T> Word addressOf(T *Pointer) {
  return reinterpret_cast<Word>(Pointer);
}

/// Reads this process's memory, known to be readable, at any alignment.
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

/// How many of \p Count sorted things come before the first for which
/// \p IsBefore, given its index, is false.
template <class Test> Word partitionPoint(Word Count, Test IsBefore) {
  Word Low = 0;
  for (Word High = Count; Low < High;) {
    Word Middle = Low + (High - Low) / 2;
    if (IsBefore(Middle))
      Low = Middle + 1;
    else
      High = Middle;
  }
  return Low;
}

struct Span {
  Word Begin = 0;
  Word End = 0;

  bool empty() const { return Begin >= End; }
  Word size() const { return End - Begin; }
  bool contains(Word Address, uint64_t Size = 1) const {
    return Address >= Begin && Address <= End && Size <= End - Address;
  }
};

/// Addresses of the target, whose contents this process has at Bias from them.
struct Bytes : Span {
  Word Bias = 0;

  static Bytes of(const void *Data, size_t Size, Word Address = 0) {
    return {{Address, Address + Size}, addressOf(Data) - Address};
  }

  const uint8_t *data() const {
    return reinterpret_cast<const uint8_t *>(Begin + Bias);
  }

  /// Nothing, unless all of it lies within.
  Bytes slice(Word Address, uint64_t Size) const {
    if (!contains(Address, Size))
      return {};
    return {{Address, Address + static_cast<Word>(Size)}, Bias};
  }

  /// The caller has checked the bounds.
  template <class T> T at(Word Address) const {
    return load<T>(Address + Bias);
  }
};

/// Reads forward. After a read beyond its bytes, all reads give zero.
class Cursor {
public:
  Cursor(Bytes Bounds, Word Start)
      : At(Start), End(Bounds.End), Bias(Bounds.Bias),
        Ok(Bounds.contains(Start, 0)) {}
  explicit Cursor(Bytes All) : Cursor(All, All.Begin) {}

  bool ok() const { return Ok; }
  bool done() const { return !Ok || At == End; }
  Word position() const { return At; }
  Bytes rest() const { return Ok ? Bytes{{At, End}, Bias} : Bytes(); }
  void fail() { Ok = false; }

  bool skip(uint64_t Size) {
    Ok = Ok && Size <= End - At;
    if (Ok)
      At += Size;
    return Ok;
  }

  /// Steps over Size bytes, and returns a cursor that is confined to them.
  Cursor take(uint64_t Size) {
    Cursor Part = *this;
    Part.Ok = skip(Size);
    Part.End = At;
    return Part;
  }

  template <class T> T read() {
    return skip(sizeof(T)) ? load<T>(At - sizeof(T) + Bias) : T();
  }
  uint8_t byte() { return read<uint8_t>(); }
  Word word(unsigned WordBytes) {
    return WordBytes == 8 ? read<uint64_t>() : read<uint32_t>();
  }
  Word uleb() { return leb(false); }
  intptr_t sleb() { return static_cast<intptr_t>(leb(true)); }

  /// Whether \p Text and its final zero come next.
  bool matches(const char *Text) {
    while (*Text)
      if (byte() != static_cast<uint8_t>(*Text++))
        return false;
    return byte() == 0 && Ok;
  }

private:
  Word leb(bool Signed) {
    Word Value = 0;
    for (unsigned Shift = 0; Shift < 70;) {
      uint8_t Byte = byte();
      if (Shift < 8 * sizeof Value)
        Value |= Word(Byte & 0x7f) << Shift;
      Shift += 7;
      if (Byte & 0x80)
        continue;
      if (Signed && (Byte & 0x40) && Shift < 8 * sizeof Value)
        Value |= ~Word(0) << Shift;
      return Value;
    }
    fail();
    return 0;
  }

  Word At, End, Bias;
  bool Ok;
};

} // namespace fpchain::formats

#endif
