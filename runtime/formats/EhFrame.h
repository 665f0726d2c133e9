// .eh_frame and its index, as the Linux Standard Base describes them.
#ifndef FPCHAIN_FORMATS_EHFRAME_H
#define FPCHAIN_FORMATS_EHFRAME_H

#include "formats/Elf.h"
#include "formats/Rules.h"

namespace fpchain::formats {

/// One function's entry, with what it inherits from its CIE.
struct Fde {
  Span Code;
  Span InitialInstructions, Instructions;
  Word CodeAlignment;
  intptr_t DataAlignment;
  Word ReturnColumn;
  Word Personality, Lsda;
  uint8_t PointerEncoding, LsdaEncoding;
  bool PersonalityIsIndirect;
  bool HasAugmentationData;
  bool IsSignalFrame;
};

/// How far an entry's instructions have run, outside any remembered state. With
/// it, all rows of a function take time in proportion to their number.
struct Bookmark {
  /// 0 at the start of an entry.
  Word Next = 0;
  Word Pc, ArgsSize;
  int32_t CfaOffset;
  Location Cfa, Columns[MaxColumns];
};

class EhFrame {
public:
  /// \p Section is used if the image has no PT_GNU_EH_FRAME.
  EhFrame(const RegisterFile &File, const Elf &Image, Span Section = {});

  /// The segment that holds the entries, or the section.
  Bytes table() const { return Table; }

  /// Without a usable index, it reads every entry.
  Lookup find(Word Address, Fde &Entry) const;

  /// Whether an entry covers \p Address and starts before it.
  bool isInsideFunction(Word Address) const;

  /// Lists the entries, from a \p Position of 0 until the result is Absent.
  /// The order is the index's, or else the section's.
  Lookup next(Word &Position, Fde &Entry) const;

  /// Runs the entry's instructions up to \p Address. The same rules hold from
  /// there up to \p RowEnd. A \p Mark serves again from \p RowEnd on.
  Lookup run(const Fde &Entry, Word Address, FrameRules &Rules, Word &RowEnd,
             Bookmark *Mark = nullptr) const;

  /// Reads a pointer in one of the DW_EH_PE encodings.
  Word readEncoded(Cursor &C, uint8_t Encoding) const;

private:
  Word readFormat(Cursor &C, uint8_t Encoding) const;
  Word readOptional(Cursor &C, uint8_t Encoding) const;
  bool readAugmentation(Cursor Letters, Cursor Data, Fde &Entry) const;
  bool readCie(Word Address, Fde &Entry) const;
  Lookup readFde(Cursor C, Fde &Entry) const;
  Lookup readIndexed(Word Number, Fde &Entry) const;
  Word indexedStart(Word Number) const;
  Word countIndexedUpTo(Word Address) const;

  const RegisterFile &File;
  Bytes Table;
  Word Start = 0;
  /// The sorted pairs of .eh_frame_hdr, which are relative to its start.
  Bytes Pairs;
  Word IndexStart = 0;
  bool IsIndexed = false, IsDamaged = false;
};

} // namespace fpchain::formats

#endif
