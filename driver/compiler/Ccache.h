// Keeps ccache from reusing an object after a change that it cannot see: of
// FPCHAIN_FLAGS, of the plugin, or of the clang behind the driver.
#ifndef FPCHAIN_DRIVER_CCACHE_H
#define FPCHAIN_DRIVER_CCACHE_H

#include "driver/Invocation.h"

namespace fpchain::driver {

/// The flags to add to clang's; none where ccache has no part.
Arguments ccacheFlags(const Invocation &I, const std::string &Prefix,
                      const std::string &Plugin);

} // namespace fpchain::driver

#endif
