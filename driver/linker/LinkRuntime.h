// Adds libfpchain to a link that uses it.
//
// The runtime has state, such as each thread's handlers and the ranges of JIT
// code, of which a process should have one copy. An executable takes the whole
// archive and exports it, so it needs nothing of the installation when it runs.
// A shared library depends on libfpchain.so, and binds to the executable's copy
// where there is one.
#ifndef FPCHAIN_DRIVER_LINKRUNTIME_H
#define FPCHAIN_DRIVER_LINKRUNTIME_H

#include "LinkInputs.h"
#include "driver/Invocation.h"

namespace fpchain::driver {

/// \p Args are the linker's arguments, of which \p In is the scan.
void addRuntime(Arguments &Args, const Invocation &I, const LinkInputs &In,
                const std::string &Prefix);

} // namespace fpchain::driver

#endif
