// Writes the code table, its note and the symbol list of fpchain/abi.h.
#ifndef FPCHAIN_FRAME_CODETABLE_H
#define FPCHAIN_FRAME_CODETABLE_H

#include "Target.h"

namespace fpchain {

/// Makes \p Printer emit them along with the code. Only ELF has them.
void emitCodeTable(llvm::AsmPrinter &Printer, const Target &T);

} // namespace fpchain

#endif
