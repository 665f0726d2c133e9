// .eh_frame and its index, as the Linux Standard Base describes them.
#ifndef FPCHAIN_WALK_EHFRAME_H
#define FPCHAIN_WALK_EHFRAME_H

#include "walk/Rules.h"

namespace fpchain::walk {

/// One function's entry, with what it inherits from its CIE.
struct Fde {
  Span Code;
  Span InitialInstructions, Instructions;
  Word CodeAlignment;
  intptr_t DataAlignment;
  Word ReturnColumn;
  uint8_t PointerEncoding;
  bool HasAugmentationData;
  bool IsSignalFrame;
};

/// Reads a pointer in one of the DW_EH_PE encodings.
Word readEncoded(Cursor &C, uint8_t Encoding);

/// Where .eh_frame starts, by its .eh_frame_hdr; 0 if that is damaged.
Word ehFrameStart(Span Index);

/// Finds the entry for \p Address in \p Table, which bounds .eh_frame. Without
/// a usable \p Index it reads every entry from \p Start on.
Lookup findFde(Span Index, Span Table, Word Start, Word Address, Fde &Entry);

/// Runs the entry's instructions up to \p Address.
Lookup runCfi(const Fde &Entry, Span Table, Word Address, FrameRules &Rules);

} // namespace fpchain::walk

#endif
