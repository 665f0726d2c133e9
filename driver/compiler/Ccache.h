// Keeps ccache and sccache from reusing an object after a change that they
// cannot see: of FPCHAIN_FLAGS, of the plugin, or of the clang behind the
// driver.
#ifndef FPCHAIN_DRIVER_CCACHE_H
#define FPCHAIN_DRIVER_CCACHE_H

#include "driver/Invocation.h"
#include "driver/Toolchain.h"

namespace fpchain::driver {

/// For a cache that the driver launches. It sees every flag, and is told of the
/// rest through the environment.
void informLaunchedCache(const Plugin &P);

/// For a cache that runs the driver: the flags to add to clang's, if any.
Arguments outerCacheFlags(const Invocation &I, const std::string &Prefix,
                          const Plugin &P);

} // namespace fpchain::driver

#endif
