// How clang and flang are each told to load the plugin and to link through
// fpchain-ld. flang knows few of clang's options.
#ifndef FPCHAIN_DRIVER_DIALECT_H
#define FPCHAIN_DRIVER_DIALECT_H

#include "driver/Invocation.h"
#include "driver/Toolchain.h"

namespace fpchain::driver {

/// Each returns the user's arguments, but for the tail, and then fpchain's.
Arguments clangArguments(const Invocation &I, const std::string &Prefix,
                         const Plugin &P);
Arguments flangArguments(const Invocation &I, const std::string &Prefix,
                         const Plugin &P);

} // namespace fpchain::driver

#endif
