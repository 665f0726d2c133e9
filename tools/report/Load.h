// The two steps from perf.data files to stacks that can be shown.
#ifndef FPCHAIN_TOOLS_REPORT_LOAD_H
#define FPCHAIN_TOOLS_REPORT_LOAD_H

#include "Profile.h"
#include "names/Symbols.h"

#include "llvm/Support/Error.h"

namespace fpchain::report {

struct LoadOptions {
  SymbolOptions Symbols;
  bool KeepSamples = false; ///< Fill Event::Samples.
  bool MendCallers = true;
  bool HidesInterpreter = true;
};

/// Adds up the files, as distinct stacks of places in modules. Damage past a
/// file's header is a warning, and what came before it is kept. So is an empty
/// file among several.
llvm::Error readPerfData(llvm::ArrayRef<std::string> Paths,
                         const LoadOptions &Options, Profile &P);

/// Restores the callers that perf skipped in \p Events, gives each place its
/// functions, and finds each stack whole, cut or broken. Call it once.
void resolveStacks(Profile &P, llvm::ArrayRef<Event *> Events,
                   const LoadOptions &Options);

/// Keeps a copy of each file that has samples in \p P, so that it still has its
/// names after a rebuild. resolveStacks does this too.
void keepProfiledFiles(const Profile &P, const DebugSearch &Search = {});

} // namespace fpchain::report

#endif
