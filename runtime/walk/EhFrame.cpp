// Finds the frame description entry of an address.
#include "walk/EhFrame.h"

namespace fpchain::walk {
namespace {

enum Encoding : uint8_t {
  Pointer = 0x00,
  Uleb = 0x01,
  Udata2 = 0x02,
  Udata4 = 0x03,
  Udata8 = 0x04,
  Sleb = 0x09,
  Sdata2 = 0x0a,
  Sdata4 = 0x0b,
  Sdata8 = 0x0c,
  FormatMask = 0x0f,
  PcRelative = 0x10,
  DataRelative = 0x30
};

struct IndexHeader {
  uint8_t Version, StartEncoding, CountEncoding, TableEncoding;
};

/// Both are relative to the index.
struct IndexEntry {
  int32_t Code, Fde;
};

Word readFormat(Cursor &C, uint8_t Encoding) {
  // clang-format off
  switch (Encoding & FormatMask) {
  case Pointer: return C.read<Word>();
  case Uleb:    return C.uleb();
  case Sleb:    return C.sleb();
  case Udata2:  return C.read<uint16_t>();
  case Sdata2:  return C.read<int16_t>();
  case Udata4:  return C.read<uint32_t>();
  case Sdata4:  return C.read<int32_t>();
  case Udata8:
  case Sdata8:  return C.read<uint64_t>();
  default:      C.fail(); return 0;
  }
  // clang-format on
}

/// Steps over a CIE or an FDE, and returns what follows its length.
Cursor takeRecord(Cursor &C) {
  uint64_t Length = C.read<uint32_t>();
  return C.take(Length == UINT32_MAX ? C.read<uint64_t>() : Length);
}

bool readAugmentation(Cursor Letters, Cursor Data, Fde &Entry) {
  for (;;) {
    switch (Letters.byte()) {
    case 'R':
      Entry.PointerEncoding = Data.byte();
      break;
    case 'P':
      readFormat(Data, Data.byte());
      break;
    case 'L':
      Data.byte();
      break;
    case 'S':
      Entry.IsSignalFrame = true;
      break;
    case 'B': // signed with the B key
    case 'G': // tagged stack
      break;
    default: // the end, or a letter whose data the length lets us skip
      return Data.ok();
    }
  }
}

bool readCie(Cursor At, Fde &Entry) {
  Cursor C = takeRecord(At);
  auto Id = C.read<uint32_t>();
  uint8_t Version = C.byte();
  if (Id != 0 || (Version != 1 && Version != 3 && Version != 4))
    return false;
  Cursor Letters = C;
  for (unsigned Length = 0; C.byte(); ++Length)
    if (Length == 16)
      return false;
  if (Version == 4)
    C.skip(2); // the sizes of an address and of a segment selector
  Entry.CodeAlignment = C.uleb();
  Entry.DataAlignment = C.sleb();
  Entry.ReturnColumn = Version == 1 ? C.byte() : C.uleb();
  Entry.PointerEncoding = Pointer;
  Entry.IsSignalFrame = false;
  uint8_t First = Letters.byte();
  Entry.HasAugmentationData = First == 'z';
  if (First &&
      (First != 'z' || !readAugmentation(Letters, C.take(C.uleb()), Entry)))
    return false;
  Entry.InitialInstructions = {C.position(), C.end()};
  return C.ok();
}

Lookup readFde(Span Table, Cursor C, Word Address, Fde &Entry) {
  Word Field = C.position();
  auto ToCie = C.read<uint32_t>();
  if (!C.ok())
    return Lookup::Damaged;
  if (!ToCie)
    return Lookup::Absent;
  if (!readCie(Cursor(Table, Field - ToCie), Entry))
    return Lookup::Damaged;
  Entry.Code.Begin = readEncoded(C, Entry.PointerEncoding);
  Entry.Code.End = Entry.Code.Begin + readFormat(C, Entry.PointerEncoding);
  if (Entry.HasAugmentationData)
    C.skip(C.uleb());
  Entry.Instructions = {C.position(), C.end()};
  if (!C.ok())
    return Lookup::Damaged;
  return Entry.Code.contains(Address) ? Lookup::Found : Lookup::Absent;
}

Lookup readEveryFde(Span Table, Word Start, Word Address, Fde &Entry) {
  Cursor C(Table, Start);
  while (!C.done()) {
    Cursor Record = takeRecord(C);
    if (Record.done())
      break;
    Lookup Result = readFde(Table, Record, Address, Entry);
    if (Result != Lookup::Absent)
      return Result;
  }
  return C.ok() ? Lookup::Absent : Lookup::Damaged;
}

} // namespace

Word readEncoded(Cursor &C, uint8_t Encoding) {
  Word Field = C.position();
  Word Value = readFormat(C, Encoding);
  if ((Encoding & ~FormatMask) == PcRelative)
    return Field + Value;
  if (Encoding & ~FormatMask)
    C.fail();
  return Value;
}

Word ehFrameStart(Span Index) {
  Cursor C(Index, Index.Begin);
  auto Header = C.read<IndexHeader>();
  Word Start = readEncoded(C, Header.StartEncoding);
  return C.ok() && Header.Version == 1 ? Start : 0;
}

Lookup findFde(Span Index, Span Table, Word Start, Word Address, Fde &Entry) {
  Cursor C(Index, Index.Begin);
  auto Header = C.read<IndexHeader>();
  if (Header.TableEncoding != (DataRelative | Sdata4))
    return readEveryFde(Table, Start, Address, Entry);
  readEncoded(C, Header.StartEncoding);
  Word Count = readEncoded(C, Header.CountEncoding);
  if (!C.ok() || Count > (C.end() - C.position()) / sizeof(IndexEntry))
    return Lookup::Damaged;

  auto EntryAt = [&](Word I) {
    return load<IndexEntry>(C.position() + I * sizeof(IndexEntry));
  };
  Word Low = 0;
  for (Word High = Count; Low < High;) {
    Word Middle = Low + (High - Low) / 2;
    if (Index.Begin + EntryAt(Middle).Code <= Address)
      Low = Middle + 1;
    else
      High = Middle;
  }
  if (!Low)
    return Lookup::Absent;
  Cursor Record(Table, Index.Begin + EntryAt(Low - 1).Fde);
  return readFde(Table, takeRecord(Record), Address, Entry);
}

} // namespace fpchain::walk
