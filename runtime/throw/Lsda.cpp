#include "throw/Lsda.h"

namespace fpchain::throwing::lsda {

bool findCallSite(const EhFrame &Table, Cursor C, Word Function, Word Call,
                  CallSite &Found) {
  Word Pads = Function;
  if (uint8_t Encoding = C.byte(); Encoding != Omitted) {
    // A relative 0 would stand for null.
    if (!sizeOf(Encoding) || !Cursor(C).word(sizeOf(Encoding)))
      return false;
    Pads = Table.readEncoded(C, Encoding);
  }
  if (uint8_t Encoding = C.byte(); Encoding != Omitted) {
    if (!sizeOf(Encoding) || !isDirect(Encoding & ~Indirect))
      return false;
    C.uleb();
  }
  uint8_t Encoding = C.byte();
  Cursor Sites = C.take(C.uleb());
  if (Encoding & ~FormatMask)
    return false;
  while (!Sites.done()) {
    Word Start = Function + Table.readEncoded(Sites, Encoding);
    Word Length = Table.readEncoded(Sites, Encoding);
    Word Pad = Table.readEncoded(Sites, Encoding);
    Word Action = Sites.uleb();
    if (Call < Start)
      break;
    if (Call - Start < Length) {
      Found = {Pad ? Pads + Pad : 0, Action ? C.position() + Action - 1 : 0};
      return Sites.ok();
    }
  }
  return false;
}

} // namespace fpchain::throwing::lsda
