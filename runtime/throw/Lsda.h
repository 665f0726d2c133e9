// The language-specific data area that C++ compilers put in .gcc_except_table:
//
//   header        where landing pads count from, and where the types end
//   call sites    start, length, landing pad, first action
//   actions       a filter, and the distance to the next action
//   types         counted backwards, by positive filters
#ifndef FPCHAIN_THROW_LSDA_H
#define FPCHAIN_THROW_LSDA_H

#include "formats/EhFrame.h"

#pragma GCC visibility push(hidden)

namespace fpchain::throwing::lsda {

using namespace formats;

/// Parts of a DW_EH_PE encoding.
enum : uint8_t {
  Udata4 = 0x03,
  Sdata4 = 0x0b,
  FormatMask = 0x0f,
  PcRelative = 0x10,
  Indirect = 0x80,
  Omitted = 0xff
};

/// Whether EhFrame::readEncoded resolves it.
inline bool isDirect(uint8_t Encoding) {
  return !(Encoding & ~(FormatMask | PcRelative));
}

/// The size of a value, or 0 if it varies or is too small for an address.
inline unsigned sizeOf(uint8_t Encoding) {
  unsigned Format = Encoding & 7;
  return Format == Udata4 ? 4 : Format == 0 || Format == 4 ? 8 : 0;
}

/// Each is an address, or 0 if there is none.
struct CallSite {
  Word LandingPad, Action;
};

/// Fails if the table is of an unknown form, or lacks \p Call, which is how GCC
/// asks for std::terminate. If there are actions, the class below can read
/// them.
bool findCallSite(const EhFrame &Table, Cursor Lsda, Word Function, Word Call,
                  CallSite &Found);

/// The types are read at each throw, because the loader may bind them anew for
/// a library that is otherwise the same.
class Actions {
public:
  Actions(Word Lsda, Word First) : Next(First) {
    Cursor C = trusted(Lsda);
    if (uint8_t Start = C.byte(); Start != Omitted)
      C.skip(sizeOf(Start));
    Encoding = C.byte();
    Word Distance = Encoding == Omitted ? 0 : C.uleb();
    TypesEnd = C.position() + Distance;
  }

  /// The address of the record that take() reads, or 0 after the last.
  Word next() const { return Next; }

  /// 0 for a cleanup, and negative for an exception specification.
  intptr_t take() {
    Cursor C = trusted(Next);
    intptr_t Filter = C.sleb();
    Word Field = C.position();
    intptr_t Distance = C.sleb();
    Next = Distance ? Field + Distance : 0;
    return Filter;
  }

  bool hasTypes() const { return Encoding != Omitted; }

  /// The type_info of a positive filter, or 0 for catch (...).
  Word type(intptr_t Filter) const {
    Word Field = TypesEnd - Filter * sizeOf(Encoding);
    uint8_t Format = Encoding & FormatMask;
    Word Value = Format == Sdata4   ? Word(load<int32_t>(Field))
                 : Format == Udata4 ? load<uint32_t>(Field)
                                    : load<uint64_t>(Field);
    if (Value && (Encoding & PcRelative))
      Value += Field;
    return Value && (Encoding & Indirect) ? load<Word>(Value) : Value;
  }

private:
  static Cursor trusted(Word At) { return Cursor(Bytes{{At, At + 32}}); }

  Word Next, TypesEnd;
  uint8_t Encoding;
};

} // namespace fpchain::throwing::lsda

#pragma GCC visibility pop

#endif
