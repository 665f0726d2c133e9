// The manglings that LLVM does not read. Each gives nothing for another name.
#ifndef FPCHAIN_TOOLS_REPORT_DEMANGLE_H
#define FPCHAIN_TOOLS_REPORT_DEMANGLE_H

#include "llvm/ADT/StringRef.h"
#include <optional>
#include <string>

namespace fpchain::report {

std::optional<std::string> demangleD(llvm::StringRef Name);
std::optional<std::string> demangleFortran(llvm::StringRef Name);

} // namespace fpchain::report

#endif
