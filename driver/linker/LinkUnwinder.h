// Decides whether a link can have fpchain's throw path, and in which form.
#ifndef FPCHAIN_DRIVER_LINKUNWINDER_H
#define FPCHAIN_DRIVER_LINKUNWINDER_H

#include "LinkInputs.h"
#include "driver/Invocation.h"

namespace fpchain::driver {

/// Does nothing without --unwinder=fpchain, or to a link without C++.
void addUnwinder(Arguments &Args, const Invocation &I, const LinkInputs &In,
                 const std::string &Prefix);

} // namespace fpchain::driver

#endif
