// The plugin's record of compiled code (abi.h), which says where the chain
// holds. If it is missing or unsorted a search may fail, and the walker then
// uses unwind tables; it cannot give a wrong entry.
#ifndef FPCHAIN_WALK_CODETABLE_H
#define FPCHAIN_WALK_CODETABLE_H

#include "walk/Object.h"

namespace fpchain::walk {

class CodeTable {
public:
  explicit CodeTable(const Object &O);

  /// Whether a call that ends at this byte is made with the record linked.
  bool linksRecordAt(Word Address) const;

  /// The ChainMap cells of a block in which that is so for every call.
  uint32_t cellsOf(Word Block) const;

private:
  Span codeOf(Word Index) const;
  bool linksRecord(Word Index) const;
  /// How many entries start at or before \p Address.
  Word countUpTo(Word Address) const;

  Span Code;
  Word Entries = 0, Count = 0;
};

} // namespace fpchain::walk

#endif
