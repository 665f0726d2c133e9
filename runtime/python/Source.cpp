#include "python/Source.h"

namespace fpchain::python {

using formats::bits;
using formats::Cursor;

static void appendCharacter(uint32_t C, String &To) {
  // Python stores a path's undecodable bytes as these surrogates.
  if (C < 0x80 || (C >= 0xdc80 && C <= 0xdcff)) {
    To << (C ? char(C) : '?');
    return;
  }
  unsigned Trailing = C < 0x800 ? 1 : C < 0x10000 ? 2 : 3;
  To << char(0xff80 >> Trailing | C >> 6 * Trailing);
  while (Trailing--)
    To << char(0x80 | (C >> 6 * Trailing & 0x3f));
}

void decodeString(Bytes Characters, unsigned Width, String &To) {
  To.clear();
  for (Cursor C(Characters); !C.done();)
    appendCharacter(Width == 1   ? C.byte()
                    : Width == 2 ? C.read<uint16_t>()
                                 : C.read<uint32_t>(),
                    To);
}

static int32_t readLineChange(Cursor C) {
  uint32_t Value = 0;
  for (unsigned Shift = 0; Shift < 32; Shift += 6) {
    uint8_t Byte = C.byte();
    Value |= bits(Byte, 5, 0) << Shift;
    if (!formats::bit(Byte, 6))
      break;
  }
  return Value & 1 ? -int32_t(Value >> 1) : int32_t(Value >> 1);
}

/// Only the first byte of an entry has bit 7. It also has the entry's form, and
/// how many instructions it covers.
uint32_t findLine(Bytes Table, uint32_t FirstLine, uint32_t Instruction) {
  constexpr unsigned SameLine = 10, NoColumns = 13, Long = 14;
  uint32_t Line = FirstLine, Covered = 0;
  for (Cursor C(Table); !C.done();) {
    uint8_t Byte = C.byte();
    if (!formats::bit(Byte, 7))
      continue;
    unsigned Form = bits(Byte, 6, 3);
    if (Form == NoColumns || Form == Long)
      Line += readLineChange(C);
    else if (Form >= SameLine && Form < NoColumns)
      Line += Form - SameLine;
    Covered += bits(Byte, 2, 0) + 1;
    if (Instruction < Covered)
      return Line <= INT32_MAX ? Line : 0;
  }
  return 0;
}

perfdata::Mapping describeFrame(uint64_t Address, const char *Function,
                                const char *File, uint32_t Line,
                                base::Path &Storage) {
  uint64_t Before = (Storage.clear() << perfdata::PythonPrefix).size();
  uint64_t NameBytes = (Storage << Function).size() - Before;
  Storage << " (" << File << ':' << int(Line) << ')';
  perfdata::Mapping M;
  base::zeroBytes(&M, sizeof M);
  M.Start = Address;
  M.End = Address + 2;
  M.Offset = NameBytes;
  M.Name = Storage.str();
  return M;
}

} // namespace fpchain::python
