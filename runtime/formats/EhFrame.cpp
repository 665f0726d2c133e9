// Finds and reads frame description entries. Cfi.cpp runs them.
#include "formats/EhFrame.h"

#include <elf.h>

namespace fpchain::formats {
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
  DataRelative = 0x30,
  Indirect = 0x80,
  Omitted = 0xff
};

struct IndexHeader {
  uint8_t Version, StartEncoding, CountEncoding, TableEncoding;
};

/// Both are relative to the index.
struct IndexEntry {
  int32_t Code, Fde;
};

/// Steps over a CIE or an FDE, and returns what follows its length.
Cursor takeRecord(Cursor &C) {
  uint64_t Length = C.read<uint32_t>();
  return C.take(Length == UINT32_MAX ? C.read<uint64_t>() : Length);
}

} // namespace

Word EhFrame::readFormat(Cursor &C, uint8_t Encoding) const {
  // clang-format off
  switch (Encoding & FormatMask) {
  case Pointer: return C.word(File.WordBytes);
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

Word EhFrame::readEncoded(Cursor &C, uint8_t Encoding) const {
  Word Field = C.position();
  Word Value = readFormat(C, Encoding);
  if ((Encoding & ~FormatMask) == PcRelative)
    return File.wrap(Field + Value);
  if (Encoding & ~FormatMask)
    C.fail();
  return File.wrap(Value);
}

/// A walk needs no such pointer, so one that cannot be resolved is only null.
Word EhFrame::readOptional(Cursor &C, uint8_t Encoding) const {
  Cursor Field = C;
  if (Encoding == Omitted || !readFormat(C, Encoding))
    return 0;
  Word Value = readEncoded(Field, Encoding);
  return Field.ok() ? Value : 0;
}

bool EhFrame::readAugmentation(Cursor Letters, Cursor Data, Fde &Entry) const {
  for (;;) {
    switch (Letters.byte()) {
    case 'R':
      Entry.PointerEncoding = Data.byte();
      break;
    case 'P': {
      uint8_t Encoding = Data.byte();
      Entry.PersonalityIsIndirect =
          Encoding != Omitted && (Encoding & Indirect);
      Entry.Personality = readOptional(
          Data, Entry.PersonalityIsIndirect ? Encoding - Indirect : Encoding);
      break;
    }
    case 'L':
      Entry.LsdaEncoding = Data.byte();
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

bool EhFrame::readCie(Word Address, Fde &Entry) const {
  Cursor At(Table, Address);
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
  Entry.LsdaEncoding = Omitted;
  Entry.Personality = 0;
  Entry.IsSignalFrame = Entry.PersonalityIsIndirect = false;
  uint8_t First = Letters.byte();
  Entry.HasAugmentationData = First == 'z';
  if (First &&
      (First != 'z' || !readAugmentation(Letters, C.take(C.uleb()), Entry)))
    return false;
  Entry.InitialInstructions = C.rest();
  return C.ok();
}

/// Takes what follows a record's length. A CIE is Absent.
Lookup EhFrame::readFde(Cursor C, Fde &Entry) const {
  Word Field = C.position();
  auto ToCie = C.read<uint32_t>();
  if (!C.ok())
    return Lookup::Damaged;
  if (!ToCie)
    return Lookup::Absent;
  if (!readCie(Field - ToCie, Entry))
    return Lookup::Damaged;
  Entry.Code.Begin = readEncoded(C, Entry.PointerEncoding);
  Entry.Code.End = Entry.Code.Begin + readFormat(C, Entry.PointerEncoding);
  Cursor Data = C.take(Entry.HasAugmentationData ? C.uleb() : 0);
  Entry.Lsda = readOptional(Data, Entry.LsdaEncoding);
  Entry.Instructions = C.rest();
  return C.ok() ? Lookup::Found : Lookup::Damaged;
}

Lookup EhFrame::readIndexed(Word Number, Fde &Entry) const {
  auto Pair = Pairs.at<IndexEntry>(Pairs.Begin + Number * sizeof(IndexEntry));
  Cursor Record(Table, IndexStart + Pair.Fde);
  return readFde(takeRecord(Record), Entry);
}

EhFrame::EhFrame(const RegisterFile &File, const Elf &Image, Span Section)
    : File(File) {
  Cursor C(Image.contents(PT_GNU_EH_FRAME));
  if (C.done()) {
    Table = Image.segmentAt(Section.Begin).slice(Section.Begin, Section.size());
    Start = Table.Begin;
    return;
  }
  IndexStart = C.position();
  auto Header = C.read<IndexHeader>();
  Start = readEncoded(C, Header.StartEncoding);
  Table = Image.segmentAt(Start);
  IsIndexed = Header.TableEncoding == (DataRelative | Sdata4);
  if (IsIndexed) {
    Word Count = readEncoded(C, Header.CountEncoding);
    if (Count > C.rest().size() / sizeof(IndexEntry))
      C.fail();
    Pairs = C.take(Count * sizeof(IndexEntry)).rest();
  }
  IsDamaged = !C.ok() || Header.Version != 1 || Table.empty();
}

Lookup EhFrame::next(Word &Position, Fde &Entry) const {
  if (IsDamaged)
    return Lookup::Damaged;
  Lookup Result = Lookup::Absent;
  if (IsIndexed) {
    while (Result == Lookup::Absent &&
           Position < Pairs.size() / sizeof(IndexEntry))
      Result = readIndexed(Position++, Entry);
    return Result;
  }
  Cursor C(Table, Start + Position);
  while (Result == Lookup::Absent && !C.done()) {
    Cursor Record = takeRecord(C);
    if (Record.done())
      break;
    Position = C.position() - Start;
    Result = readFde(Record, Entry);
  }
  return C.ok() ? Result : Lookup::Damaged;
}

Word EhFrame::indexedStart(Word Number) const {
  return IndexStart +
         Pairs.at<IndexEntry>(Pairs.Begin + Number * sizeof(IndexEntry)).Code;
}

Word EhFrame::countIndexedUpTo(Word Address) const {
  return partitionPoint(Pairs.size() / sizeof(IndexEntry),
                        [&](Word I) { return indexedStart(I) <= Address; });
}

bool EhFrame::isInsideFunction(Word Address) const {
  // The index alone often tells, which spares a first walk some page faults.
  Word Count = countIndexedUpTo(Address);
  Fde Entry;
  return !(Count && indexedStart(Count - 1) == Address) &&
         find(Address, Entry) == Lookup::Found && Entry.Code.Begin != Address;
}

Lookup EhFrame::find(Word Address, Fde &Entry) const {
  if (!IsIndexed || IsDamaged) {
    for (Word Position = 0;;)
      if (Lookup Result = next(Position, Entry);
          Result != Lookup::Found || Entry.Code.contains(Address))
        return Result;
  }
  Word Count = countIndexedUpTo(Address);
  Lookup Result = Count ? readIndexed(Count - 1, Entry) : Lookup::Absent;
  bool IsBeside = Result == Lookup::Found && !Entry.Code.contains(Address);
  return IsBeside ? Lookup::Absent : Result;
}

} // namespace fpchain::formats
