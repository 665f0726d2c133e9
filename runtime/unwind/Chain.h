// Where the chain holds, by a module's code table. If that is missing or
// unsorted a search may fail, and the walker then uses unwind tables; it cannot
// give a wrong entry.
#ifndef FPCHAIN_UNWIND_CHAIN_H
#define FPCHAIN_UNWIND_CHAIN_H

#include "formats/CodeTable.h"
#include "unwind/AddressSpace.h"

namespace fpchain::unwind {

class Chain {
public:
  Chain(const Machine &M, const Module &Mod);

  /// Whether a call that ends at this byte is made with the record linked.
  bool linksRecordAt(Word Address) const;

  /// The ChainMap cells of a block in which that is so for every call.
  uint32_t cellsOf(Word Block) const;

private:
  bool linksRecord(CodeEntry Entry) const;

  const Machine &M;
  CodeTable Table;
  Bytes Code;
};

} // namespace fpchain::unwind

#endif
