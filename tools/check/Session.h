// Checks a set of files and the libraries that they load: each file once,
// however many names and programs lead to it.
#ifndef FPCHAIN_TOOLS_CHECK_SESSION_H
#define FPCHAIN_TOOLS_CHECK_SESSION_H

#include "check/Input.h"

namespace fpchain::check {

std::vector<FileResult> checkAll(llvm::ArrayRef<Source>, const Settings &,
                                 bool WithLibraries);

} // namespace fpchain::check

#endif
