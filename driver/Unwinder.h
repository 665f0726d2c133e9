// What --unwinder=fpchain adds to a link. runtime/throw/System.h describes the
// two forms of the throw path.
#ifndef FPCHAIN_DRIVER_UNWINDER_H
#define FPCHAIN_DRIVER_UNWINDER_H

#include "Target.h"

namespace fpchain::driver {

enum class ThrowForm { Export, Wrap };

/// The functions that the throw path stands in for.
Arguments throwFunctions();

/// Why there is no throw path for a target; empty if there is one.
std::string explainMissingThrowPath(const Target &T, const std::string &Prefix);

/// The linker's arguments, which must come before libstdc++.
Arguments throwPathArguments(ThrowForm Form, const Target &T,
                             const std::string &Prefix);

void reportSystemUnwinder(const std::string &Output, const std::string &Reason);

} // namespace fpchain::driver

#endif
