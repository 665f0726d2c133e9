// Decides how the sampler can get into a program.
#ifndef FPCHAIN_TOOLS_RECORD_PROGRAM_H
#define FPCHAIN_TOOLS_RECORD_PROGRAM_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <string>

namespace fpchain::record {

struct Injection {
  /// Empty for a static program that has the sampler already.
  std::string Library;
  /// The shared runtime of AddressSanitizer insists on being loaded first.
  bool NeedsSharedAsan = false;
};

/// Looks at the file, or at the interpreter of a script. The error says why it
/// cannot be profiled.
llvm::Expected<Injection> planInjection(llvm::StringRef Path);

} // namespace fpchain::record

#endif
