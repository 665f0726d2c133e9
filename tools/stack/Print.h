// Gives a snapshot its names and lines, and prints it.
#ifndef FPCHAIN_TOOLS_STACK_PRINT_H
#define FPCHAIN_TOOLS_STACK_PRINT_H

#include "Snapshot.h"
#include "names/Symbols.h"

#include "llvm/Support/raw_ostream.h"

namespace fpchain::stack {

void printText(const Snapshot &S, report::Symbolizer &Names,
               llvm::raw_ostream &OS);
void printJson(const Snapshot &S, report::Symbolizer &Names,
               llvm::raw_ostream &OS);

} // namespace fpchain::stack

#endif
