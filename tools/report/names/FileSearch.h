// Finds the files that a profile names, and their separate debug files. A name
// taken from the wrong build is worse than none, so build ids must agree.
#ifndef FPCHAIN_TOOLS_REPORT_FILESEARCH_H
#define FPCHAIN_TOOLS_REPORT_FILESEARCH_H

#include "Symbols.h"

#include "llvm/Object/ObjectFile.h"

namespace fpchain::report {

using ElfFile = llvm::object::OwningBinary<llvm::object::ObjectFile>;

/// Warns if the file is missing or has changed since it was profiled.
std::optional<ElfFile> findBinary(const Module &M,
                                  const SymbolOptions &Options);

std::optional<ElfFile> findDebugFile(const llvm::object::ObjectFile &Binary,
                                     const SymbolOptions &Options);

} // namespace fpchain::report

#endif
