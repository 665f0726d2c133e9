// A file's rows, by offset in the file, so that they serve wherever it is
// mapped.
//
// Where the code table guarantees the chain, a run of functions has one row, of
// the kind BpfChain. The walker knows their prologues and epilogues by sight.
// Each of those is compared here with the unwind table, and gets a row of its
// own if the two differ.
#ifndef FPCHAIN_TOOLS_RECORD_BPF_TABLE_H
#define FPCHAIN_TOOLS_RECORD_BPF_TABLE_H

#include "process/ObjectFile.h"
#include "record/bpf/Encode.h"
#include "record/bpf/Program.h"

namespace fpchain::record::bpf {

struct Table {
  std::vector<Entry> Rows;
  ComplexRules Complex;
  /// How many rows there would be without the code table.
  size_t RowsWithoutChain = 0;
};

Table buildTable(const ObjectFile &File);

/// Any rule that the unwinder can find, with or without a table. It sets \p Pc,
/// and the Code of \p Mod.
unwind::Rule describeOffset(unwind::Module &Mod, uint64_t Offset, bool IsExact,
                            formats::FrameRules &Rules, Word &Pc);

/// At the addresses for which it was linked.
unwind::Module moduleOf(const ObjectFile &File);

} // namespace fpchain::record::bpf

#endif
